// Nothing is measured here. It is what `bigtally check --rate` says of the benchmark's metrics file.
import { estimate } from "../../../infra/plan/estimate";
import { footprintOf } from "../../../infra/plan/footprint";
import { configOf } from "../../support/world";
import { table, type Suite } from "../rig/report";
import { metricsFile } from "../rig/workloads";

const RATES = [100, 1000, 10_000, 100_000, 1_000_000];
const withIds = metricsFile();
const SETUPS = [
  { title: "With ids", file: withIds, eventsPerMessage: 1 },
  { title: "With ids", file: withIds, eventsPerMessage: 500 },
  { title: "Without ids or log", file: { ...withIds, events: { time: "time", log: false } }, eventsPerMessage: 500 },
];

export const model: Suite = async () => {
  const rows = SETUPS.flatMap(({ title, file, eventsPerMessage }) =>
    RATES.map((eventsPerSecond) => {
      const traffic = { eventsPerSecond, eventsPerMessage, keys: 100, eventBytes: 200 };
      const { ingestInstances, bigtableNodes, monthlyUsd: usd } = estimate(footprintOf(configOf(file)), traffic);
      const parts = [usd.bigtableNodes + usd.bigtableStorage, usd.functionTime + usd.functionRequests, usd.pubSub];
      const dollars = [...parts, usd.total].map(Math.round);
      return [title, eventsPerMessage, eventsPerSecond, ingestInstances, bigtableNodes, ...dollars];
    }),
  );
  const costs = ["Bigtable, $", "Functions, $", "Pub/Sub, $", "Total, $ a month"];
  return table(["Exactly once", "Events a message", "Events/s", "Instances", "Nodes", ...costs], rows);
};
