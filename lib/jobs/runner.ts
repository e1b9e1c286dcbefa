import type { JobAnswer } from "../http/api";
import type { Calendar } from "../windows/calendar";
import type { Services } from "../writes/services";
import type { Run } from "./state";

export interface JobContext {
  services: Services;
  calendar: Calendar;
  /** Lowers each kind of job's own limit on the keys in one step. */
  maxKeysPerStep: number;
}

export type Step<Progress, Result> = { progress: Progress } | { result: Result };

/** One kind of job, as a series of short steps. `Progress` is stored as JSON between them. */
export interface Runner<Progress = unknown, Result = JobAnswer["result"]> {
  /** `previous` is the last answer under this job's name, perhaps of another definition. */
  start(scheduledMs: number, previous: JobAnswer | undefined): Progress;
  /** Several calls may take the same step, at once or much later, and only one's outcome is kept. */
  step(run: Run, progress: Progress): Promise<Step<Progress, Result>>;
}
