import { join } from "node:path";
import { connectStore } from "../lib/bigtable/store";
import { loadBuiltConfig } from "../lib/config/read";
import type { Config } from "../lib/config/schema";
import type { Route } from "../lib/http/route";
import { serve, type Handler } from "../lib/http/serve";
import { noticePublisher } from "../lib/pubsub/notices";
import { systemClock } from "../lib/runtime/clock";
import { systemRandom } from "../lib/runtime/random";
import { DEFAULT_METRICS_FILE, readSettings } from "../lib/runtime/settings";
import { cloudLogging } from "../lib/telemetry/cloud-logging";
import type { Services } from "../lib/writes/services";

/** Gives a function's routes the real world: the bundle's metrics file, Bigtable, Pub/Sub and the clock. */
export function createHandler(routesOf: (config: Config, services: Services) => Route[]): Handler {
  const settings = readSettings(process.env);
  const config = loadBuiltConfig(process.env.BIGTALLY_CONFIG ?? join(__dirname, DEFAULT_METRICS_FILE));
  const services: Services = {
    store: connectStore(settings),
    clock: systemClock,
    random: systemRandom,
    log: cloudLogging(process.stdout),
    publishNotice: noticePublisher(settings),
  };
  return serve(routesOf(config, services), services.log);
}
