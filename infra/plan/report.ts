// The plan, as `bigtally check` prints it.
import { formatTable } from "../cli/table";
import { GIB, PRICES, UTILIZATION } from "./cloud";
import type { Estimate } from "./estimate";
import type { Footprint } from "./footprint";
import { counted, formatBytes, formatNumber, nameSome } from "./format";
import { sumOf } from "./rows";

const MECHANISMS = { cells: "aggregate cells", "read-modify-write": "ReadModifyWriteRow", view: "materialized view" };
const CLAIMS = {
  "by-event": "The ledger adds a claim for each event.",
  "by-message": "The ledger adds a claim for each message.",
  none: "There is no ledger: a message that is sent again counts again.",
};

const left = (title: string) => ({ title });
const right = (title: string) => ({ title, align: "right" as const });

export function describeFootprint({ definitions, rows, ledger }: Footprint): string {
  if (definitions.length === 0) return "It defines nothing to count yet.\n";
  const written = rows.filter(({ cellsPerEvent }) => cellsPerEvent > 0);
  const cells = sumOf(rows, ({ cellsPerEvent }) => cellsPerEvent);
  return [
    formatTable(
      ["Definition", "Kind", "Served by", "Series"].map(left),
      definitions.map(({ name, kind, mechanism, series }) => [name, kind, MECHANISMS[mechanism], series]),
    ),
    formatTable(
      [left("Row of"), left("Key"), left("Written by"), right("Cells an event"), right("Worst case")],
      rows.map((group) => [
        nameSome(group.definitions),
        group.key,
        group.call,
        String(group.cellsPerEvent),
        formatBytes(group.worstCaseBytes),
      ]),
    ),
    `An event that matches everything writes ${counted(cells, "cell")} in ${counted(written.length, "row")}. ` +
      `Events in one batch share a write to each row.\n${CLAIMS[ledger]}\n`,
  ].join("\n");
}

export function describeEstimate({ traffic, monthlyUsd, ...needs }: Estimate): string {
  const messagesPerSecond = traffic.eventsPerSecond / traffic.eventsPerMessage;
  const lines: [string, string, number][] = [
    ["Bigtable nodes", counted(needs.bigtableNodes, "node"), monthlyUsd.bigtableNodes],
    ["Bigtable storage", `${formatBytes(needs.eventLogGib * GIB)} of claims and events`, monthlyUsd.bigtableStorage],
    ["Function time", counted(needs.ingestInstances, "instance"), monthlyUsd.functionTime],
    ["Function requests", `${formatNumber(messagesPerSecond)} a second`, monthlyUsd.functionRequests],
    ["Pub/Sub", `${formatBytes(traffic.eventsPerSecond * traffic.eventBytes)} a second`, monthlyUsd.pubSub],
    ["Total", "for ingest", monthlyUsd.total],
  ];
  return `A model of ${counted(traffic.eventsPerSecond, "event")} a second. It has not been compared with a real bill.

${formatTable(
  [left("Part"), left("Amount"), right("USD a month")],
  lines.map(([part, amount, usd]) => [part, amount, Math.round(usd).toLocaleString("en-US")]),
)}
A batch holds ${counted(needs.eventsPerBatch, "event")}. An event costs ${counted(needs.rowWritesPerEvent, "row write")} and ${formatNumber(needs.cpuMicrosPerEvent)} µs of CPU.

It assumes:
  - ${counted(traffic.eventsPerMessage, "event")} a message (--per-message), of ${counted(traffic.eventBytes, "byte")} each (--event-bytes)
  - ${counted(traffic.keys, "equally busy key")} for each \`by\` (--keys), and every event matching every definition
  - steady traffic, with nodes and instances at ${UTILIZATION * 100}% of what they can do, and no more instances than that
  - list prices in ${PRICES.region} as of ${PRICES.asOf}, with no free tier, discount or compression
It leaves out queries, limit checks, jobs, logs, the upkeep of views and the storage of totals.
`;
}
