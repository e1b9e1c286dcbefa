import type { Scenario } from "../harness/scenario";
import { events } from "./events";

export const SCENARIOS: Scenario[] = [
  // A line for each.
  events,
];
