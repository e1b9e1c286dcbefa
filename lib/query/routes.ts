import type { Config } from "../config/schema";
import { readinessRoute } from "../http/readiness";
import type { Route } from "../http/route";
import { compileJobs } from "../jobs/job";
import { jobResultRoute } from "../jobs/result-route";
import { compileLists } from "../lists/list";
import { METRICS } from "../schema/tables";
import { Calendar } from "../windows/calendar";
import type { Services } from "../writes/services";
import { listRoute } from "./list-route";
import { metricRoutes } from "./metric-routes";
import { metricSources } from "./sources";

export function queryRoutes(config: Config, services: Services, sources = metricSources(config)): Route[] {
  const calendar = new Calendar(config);
  return [
    ...metricRoutes(sources, calendar, services),
    listRoute(compileLists(config), calendar, services),
    jobResultRoute(compileJobs(config, sources), calendar, services),
    readinessRoute(services.store, METRICS.table),
  ];
}
