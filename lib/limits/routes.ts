import type { Config } from "../config/schema";
import { parseBody, refuseUnknownParameters, type Route } from "../http/route";
import type { Services } from "../writes/services";
import { Counters } from "./counters";
import { Deadline } from "./deadline";
import { compileLimits } from "./limit";
import { Limiter } from "./limiter";
import { Outages } from "./outages";
import { requestReader } from "./request";
import { RequestIds } from "./request-ids";
import { limitResponse } from "./response";

export function limitRoutes(config: Config, services: Services): Route[] {
  const { clock } = services;
  const readRequest = requestReader(compileLimits(config), config.events.null_values);
  const outages = new Outages(services);
  const limiter = new Limiter(new Counters(services), outages);
  const requestIds = new RequestIds(services, limiter, outages);
  return [
    {
      method: "POST",
      path: "/v1/limits/check",
      async handle(httpRequest) {
        refuseUnknownParameters(httpRequest);
        const request = readRequest(parseBody(httpRequest));
        if (request.requestId !== undefined) return requestIds.answer(request.requestId, request);
        return limitResponse(request.checks, await limiter.decide(request.demands, clock.nowMs(), new Deadline(clock)));
      },
    },
  ];
}
