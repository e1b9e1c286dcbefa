// What ingest records about itself, in the metrics table, since `query` may read no other that ingest writes to.
// No metric's key starts as these do: `%` is escaped in a dimension's name.
import { MINUTE_MS } from "../runtime/clock";
import { KEY_VERSION } from "../schema/keys";
import { periodOf } from "../schema/metric-rows";
import { aggregateFamily } from "../schema/tables";
import type { CellInput } from "../writes/write";
import { OUTCOMES, type Outcomes } from "./outcomes";

/** Rows `1#%health#<UTC day>#<shard>` count outcomes, and hold the greatest lag, by minute. */
export const HEALTH = {
  prefix: `${KEY_VERSION}%health#`,
  outcomes: aggregateFamily("sum", "minute"),
  lags: aggregateFamily("max", "minute"),
  lagColumn: "lag_ms",
} as const;

/** Each column is a target, and holds when an instance first ingested with it in force, in epoch milliseconds. */
export const FIRST_IN_FORCE = { row: `${KEY_VERSION}%series`, family: aggregateFamily("min", "total") } as const;

/** `shard` spreads instances over rows, since every batch writes to one. */
export function healthWrites(shard: string, outcomes: Outcomes, lagMs: number, nowMs: number): CellInput[] {
  const row = `${HEALTH.prefix}${periodOf("d", nowMs)}#${shard}`;
  const cell = { kind: "cell", row, timestampMs: nowMs - (nowMs % MINUTE_MS) } as const;
  return [
    ...OUTCOMES.filter((outcome) => outcomes[outcome] > 0).map((outcome): CellInput => ({
      ...cell,
      aggregator: "sum",
      family: HEALTH.outcomes,
      qualifier: outcome,
      input: BigInt(outcomes[outcome]),
    })),
    { ...cell, aggregator: "max", family: HEALTH.lags, qualifier: HEALTH.lagColumn, input: BigInt(lagMs) },
  ];
}

export function firstInForceWrites(targets: readonly string[], nowMs: number): CellInput[] {
  return targets.map((qualifier) => ({
    kind: "cell",
    ...FIRST_IN_FORCE,
    aggregator: "min",
    qualifier,
    timestampMs: 0,
    input: BigInt(nowMs),
  }));
}
