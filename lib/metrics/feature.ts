import { valueReader } from "../aggregates/value";
import { nameDimensions } from "../events/fields";
import { matcher } from "../events/where";
import { parseDecimal, roundToUnits } from "../numbers/decimal";
import { getOrAdd } from "../runtime/maps";
import type { Key } from "../store/store";
import type { Calendar } from "../windows/calendar";
import type { Feature } from "../writes/feature";
import { Locator, OpenWindow } from "./locator";
import { placementOf, targetId, type Metric } from "./metric";

export function metricFeatures(
  metrics: readonly Metric[],
  calendar: Calendar,
  nullValues: readonly string[],
): Feature[] {
  const locators = new Map<string, Locator>();
  return metrics.map((metric) => {
    const locator = getOrAdd(locators, JSON.stringify(metric.by), () => new Locator(metric.by, nullValues));
    return metricFeature(metric, locator, calendar, nullValues);
  });
}

function metricFeature(metric: Metric, locator: Locator, calendar: Calendar, nullValues: readonly string[]): Feature {
  const { name, series, aggregate, decimals, definition } = metric;
  const { aggregator } = aggregate;
  const matches = matcher(definition.where, nullValues);
  const readValue = valueReader(name, aggregate, definition, nullValues);
  const openWindows = metric.windows.map((window) => new OpenWindow(placementOf(metric, window), calendar));
  const thresholds = definition.alert_at
    .flatMap((text) => parseDecimal(text) ?? [])
    .map((value) => String(roundToUnits(value, decimals)));
  const qualifiers = new Map<string, Key>();
  const qualifierOf = (part: string) => getOrAdd(qualifiers, part, () => series + part);

  return {
    name,
    targets: metric.windows.map((window) => targetId(metric, window)),
    write(event, writes) {
      if (!matches(event.fields)) return false;
      locator.moveTo(event);
      const value = readValue(event.fields);
      if (value === undefined) return true;
      const inputs = aggregate.inputs(value);
      for (const open of openWindows) {
        open.moveTo(event.timeMs);
        const { startMs, timestampMs } = open;
        const { window, family } = open.placement;
        const row = locator.rowOf(open);
        for (const [part, input] of inputs) {
          const qualifier = part === "" ? series : qualifierOf(part);
          writes.push({ kind: "cell", row, aggregator, family, qualifier, timestampMs, input });
        }
        if (thresholds.length === 0) continue;
        const start = startMs === null ? null : calendar.format(startMs);
        const subject = { metric: name, window, start, by: nameDimensions(metric.by, locator.values) };
        const spansPeriods = startMs === null;
        writes.push({ kind: "watch", row, spansPeriods, family, series, timestampMs, thresholds, decimals, subject });
      }
      return true;
    },
  };
}
