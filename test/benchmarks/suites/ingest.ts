// Every contender on every workload.
import { drawChart } from "../rig/chart";
import { CONTENDERS, measureIngest } from "../rig/ingestion";
import { atLeast, atMost, note, table, targets, type Suite } from "../rig/report";
import { medians } from "../rig/statistics";
import { valkeyServer } from "../rig/stores";
import { createMessages, inFlightOf, messageCountOf, titleOf, WORKLOADS } from "../rig/workloads";

/** Times less CPU than Direct. */
const TARGETS = {
  "Hot, 500": { ids: 20, atLeastOnce: 100 },
  "Spread, 500": { ids: 2.5, atLeastOnce: 25 },
  "Hot, 1": { ids: 2.5, atLeastOnce: 5 },
  "Spread, 1": { ids: 2, atLeastOnce: 5 },
};

const HEADER = [
  "CPU, µs an event",
  "Events/s",
  "Calls an event",
  "Mutations an event",
  "p50, ms",
  "p99, ms",
  "Peak MB",
];

export const ingest: Suite = async ({ runCount, durationMs, chartPath }) => {
  const names = Object.keys(CONTENDERS).filter((name) => name !== "valkey" || valkeyServer !== undefined);
  const results = {};
  for (const workload of WORKLOADS) {
    const messages = createMessages(workload, messageCountOf(workload));
    const figures = await medians(names, runCount, (name) => {
      note(`${titleOf(workload)}: ${CONTENDERS[name].title}`);
      return measureIngest(CONTENDERS[name], messages, { inFlight: inFlightOf(workload), durationMs });
    });
    results[titleOf(workload)] = Object.fromEntries(names.map((name, index) => [name, figures[index]]));
  }

  if (chartPath !== undefined) {
    drawChart(
      chartPath,
      names.map((name) => CONTENDERS[name].title),
      Object.keys(results).map((title) => ({ title, values: names.map((name) => results[title][name].cpuMicros) })),
    );
  }
  const details = Object.keys(results).map((title) => detailTable(title, results[title]));
  const skipped = valkeyServer === undefined ? ["Valkey was skipped: `valkey-server` is not on PATH."] : [];
  return [targetTable(results), ...skipped, ...details].join("\n\n");
};

function targetTable(results) {
  const { ids, valkey } = results["Hot, 500"];
  const savings = (name, delivery) =>
    Object.entries(TARGETS).map(([title, target]) => {
      const saving = results[title].direct.cpuMicros / results[title][name].cpuMicros;
      return atLeast(`${title}, ${delivery}: times less CPU than Direct`, saving, target[name]);
    });
  return targets([
    ...savings("ids", "with ids"),
    ...savings("atLeastOnce", "at least once"),
    ...(valkey ? [atMost("Hot, 500, with ids: CPU over Valkey's function", ids.cpuMicros / valkey.cpuMicros, 1)] : []),
    atMost("Hot, 500, with ids: Bigtable calls an event", ids.calls, 0.1),
  ]);
}

function detailTable(title, figuresByName) {
  const rows = Object.keys(figuresByName).map((name) => {
    const { cpuMicros, perSecond, calls, mutations, p50Ms, p99Ms, peakMb } = figuresByName[name];
    const counts = CONTENDERS[name].store === "bigtable" ? [calls, mutations] : ["", ""];
    return [CONTENDERS[name].title, cpuMicros, perSecond, ...counts, p50Ms, p99Ms, peakMb];
  });
  return table([title, ...HEADER], rows);
}
