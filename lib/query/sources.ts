import type { Config } from "../config/schema";
import { cellSource } from "../metrics/cell-source";
import { compileMetrics } from "../metrics/metric";
import type { MetricSource } from "../metrics/source";
import { viewSources } from "../views/source";
import { Calendar } from "../windows/calendar";

/** Every metric that can be asked for, by name. */
export function metricSources(config: Config): Map<string, MetricSource> {
  const calendar = new Calendar(config);
  const sources = [
    ...compileMetrics(config).map((metric) => cellSource(metric, calendar, config.keep)),
    ...viewSources(config),
  ];
  return new Map(sources.map((source) => [source.name, source]));
}
