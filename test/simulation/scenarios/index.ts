import type { Scenario } from "../harness/scenario";
import { charges } from "./charges";
import { checks } from "./checks";
import { backfill, backfillWithoutIds } from "./backfill";
import { events } from "./events";
import { lists } from "./lists";
import { jobs } from "./jobs";
import { views } from "./views";
import { slices } from "./slices";

export const SCENARIOS: Scenario[] = [
  // A line for each.
  events,
  jobs,
  views,
  slices,
  charges,
  checks,
  lists,
  backfill,
  backfillWithoutIds,
];
