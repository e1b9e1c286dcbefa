import type { Scenario } from "../harness/scenario";
import { events } from "./events";
import { views } from "./views";

export const SCENARIOS: Scenario[] = [
  // A line for each.
  events,
  views,
];
