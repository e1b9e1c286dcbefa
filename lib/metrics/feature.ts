import { valueReader } from "../aggregates/value";
import type { Event } from "../events/event";
import { dimensionReader, nameDimensions, type DimensionValues } from "../events/fields";
import { matcher } from "../events/where";
import { parseDecimal, roundToUnits } from "../numbers/decimal";
import { getOrAdd } from "../runtime/maps";
import { checkKeyLength, encodeSegments } from "../schema/keys";
import { cellTimeMs, periodOf } from "../schema/metric-rows";
import type { Key } from "../store/store";
import type { Calendar } from "../windows/calendar";
import type { Feature } from "../writes/feature";
import { placementOf, targetId, type Metric, type Placement } from "./metric";

interface Location {
  row: Key;
  /** Null for `total`. */
  startMs: number | null;
  timestampMs: number;
}

/** Where the latest event falls for one `by`. Metrics that share it then read its dimensions and build its keys once. */
class Locator {
  values: DimensionValues = [];
  private event: Event | undefined;
  private segments = "";
  private locations: { placement: Placement; location: Location; period: string }[] = [];
  private readonly readDimensions;

  constructor(
    private readonly by: readonly string[],
    private readonly calendar: Calendar,
    nullValues: readonly string[],
  ) {
    this.readDimensions = dimensionReader(by, nullValues);
  }

  moveTo(event: Event): void {
    if (event === this.event) return;
    this.values = this.readDimensions(event.fields);
    this.segments = encodeSegments(this.values);
    this.locations = [];
    this.event = event;
  }

  locate(placement: Placement, timeMs: number): Location {
    const { window, shelf, prefix } = placement;
    const known = this.locations.find((other) => other.placement.window === window && other.placement.shelf === shelf);
    if (known !== undefined) return known.location;
    const startMs = window === "total" ? null : this.calendar.startMs(window, timeMs);
    const timestampMs = cellTimeMs(startMs ?? 0);
    const period = periodOf(shelf, startMs === null ? timeMs : timestampMs);
    // One string for each row, so that combining hashes it once.
    const row =
      this.locations.find((other) => other.period === period)?.location.row ??
      checkKeyLength(prefix + this.segments + period, this.by);
    const location = { row, startMs, timestampMs };
    this.locations.push({ placement, location, period });
    return location;
  }
}

export function metricFeatures(
  metrics: readonly Metric[],
  calendar: Calendar,
  nullValues: readonly string[],
): Feature[] {
  const locators = new Map<string, Locator>();
  return metrics.map((metric) => {
    const locator = getOrAdd(locators, JSON.stringify(metric.by), () => new Locator(metric.by, calendar, nullValues));
    return metricFeature(metric, locator, calendar, nullValues);
  });
}

function metricFeature(metric: Metric, locator: Locator, calendar: Calendar, nullValues: readonly string[]): Feature {
  const { name, series, aggregate, decimals, definition } = metric;
  const { aggregator } = aggregate;
  const matches = matcher(definition.where, nullValues);
  const readValue = valueReader(name, aggregate, definition, nullValues);
  const placements = metric.windows.map((window) => placementOf(metric, window));
  const thresholds = definition.alert_at
    .flatMap((text) => parseDecimal(text) ?? [])
    .map((value) => String(roundToUnits(value, decimals)));
  const qualifiers = new Map<string, Key>();

  return {
    name,
    targets: metric.windows.map((window) => targetId(metric, window)),
    write(event, writes) {
      if (!matches(event.fields)) return false;
      locator.moveTo(event);
      const value = readValue(event.fields);
      if (value === undefined) return true;
      const inputs = aggregate.inputs(value);
      for (const placement of placements) {
        const { window, family } = placement;
        const { row, startMs, timestampMs } = locator.locate(placement, event.timeMs);
        for (const [part, input] of inputs) {
          const qualifier = getOrAdd(qualifiers, part, () => series + part);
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
