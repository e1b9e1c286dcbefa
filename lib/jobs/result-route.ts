// The query function's part of jobs. It reads what runs have stored, and imports none of the code that runs them.
import { Problem } from "../http/problem";
import { jsonResponse, refuseUnknownParameters, type Route } from "../http/route";
import { findByName } from "../query/query";
import type { StoreAccess } from "../store/retry";
import type { Job } from "./job";
import { readLatest } from "./state";

export function jobResultRoute(jobs: ReadonlyMap<string, Job>, access: StoreAccess): Route {
  return {
    method: "GET",
    path: "/v1/jobs/:name",
    async handle(request, name) {
      const job = findByName(jobs, "job", name);
      refuseUnknownParameters(request);
      const latest = await readLatest(access, name);
      if (latest?.definition !== job.id) throw noResult(job);
      return jsonResponse(latest.answer);
    },
  };
}

const noResult = ({ name, schedule }: Job) =>
  new Problem(
    404,
    `${name} has not finished a run as it is now defined. Wait for its schedule (${schedule}), or run it with POST /v1/jobs/${name}.`,
  );
