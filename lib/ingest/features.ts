import type { Config } from "../config/schema";
import { chargeFeatures } from "../limits/feature";
import { compileLists, listFeature } from "../lists/list";
import { metricFeatures } from "../metrics/feature";
import { compileMetrics } from "../metrics/metric";
import { viewFeatures } from "../views/feature";
import { Calendar } from "../windows/calendar";
import type { Feature } from "../writes/feature";

/** Every definition that events feed. */
export function featuresOf(config: Config): Feature[] {
  const calendar = new Calendar(config);
  const nullValues = config.events.null_values;
  return [
    ...metricFeatures(compileMetrics(config), calendar, nullValues),
    ...compileLists(config).map((list) => listFeature(list, nullValues)),
    ...chargeFeatures(config),
    ...viewFeatures(config, calendar),
  ];
}
