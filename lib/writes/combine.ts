import { COMBINE } from "../aggregates/aggregator";
import { magnitude } from "../numbers/decimal";
import { getOrAdd } from "../runtime/maps";
import { CARRY_SUFFIX, CARRY_UNIT } from "../schema/metric-rows";
import { toMicros } from "../store/cells";
import type { Key, Mutation } from "../store/store";
import type { Append, CellInput, Charge, Put, Replace, Watch, Write } from "./write";

export type Add = Extract<Mutation, { op: "add" }>;

export interface CellRow {
  key: Key;
  /** Without sums, the row's adds are safe to repeat. */
  hasSums: boolean;
  adds: Add[];
}

/** A batch's writes, with at most one for each cell, record, list, counter and watched sum. */
export interface CombinedWrites {
  rows: CellRow[];
  puts: Put[];
  replaces: Replace[];
  appends: Append[];
  charges: Charge[];
  watches: Watch[];
}

/** This is where a hot key's thousand events become one write. The writes given are left unchanged. */
export function combine(writeLists: readonly (readonly Write[])[]): CombinedWrites {
  const cells = new CellCombiner();
  const puts: Put[] = [];
  const replaces = new Map<string, Replace>();
  const appends = new Map<Key, Append>();
  const charges = new Map<string, Charge>();
  const watches = new Map<string, Watch>();

  for (const writes of writeLists) {
    for (const write of writes) {
      if (write.kind === "cell") cells.add(write);
      else if (write.kind === "put") puts.push(write);
      else if (write.kind === "append") {
        getOrAdd(appends, write.row, () => ({ ...write, lines: [] })).lines.push(...write.lines);
      } else if (write.kind === "replace") {
        const slot = `${write.table}/${write.row}`;
        if (write.order > (replaces.get(slot)?.order ?? "")) replaces.set(slot, write);
      } else if (write.kind === "charge") {
        const total = getOrAdd(charges, counterId(write), () => ({ ...write, amount: "0" }));
        total.amount = String(BigInt(total.amount) + BigInt(write.amount));
      } else watches.set(`${write.family}/${write.series}/${write.timestampMs}/${write.row}`, write);
    }
  }
  return {
    rows: cells.rows(),
    puts,
    replaces: [...replaces.values()],
    appends: [...appends.values()],
    charges: [...charges.values()].filter(({ amount }) => amount !== "0"),
    watches: [...watches.values()],
  };
}

export const counterId = ({ row, qualifier }: Charge): string => `${qualifier}/${row}`;

const newMap = <K, V>() => new Map<K, V>();

class CellCombiner {
  private readonly rowsByKey = new Map<Key, CellRow>();
  /** By family, qualifier, time and row. The row comes last because a batch has many rows and few of the rest. */
  private readonly adds = new Map<string, Map<Key, Map<number, Map<Key, Add>>>>();
  private readonly sums: [CellRow, Add][] = [];

  add({ row, aggregator, family, qualifier, timestampMs, input }: CellInput): void {
    const byRow = getOrAdd(getOrAdd(getOrAdd(this.adds, family, newMap), qualifier, newMap), timestampMs, newMap);
    // Bigtable does a sketch's hashing, so each different input must be sent.
    const slot = aggregator === "hll" ? `${input}#${row}` : row;
    const earlier = byRow.get(slot);
    if (earlier !== undefined) {
      if (aggregator !== "hll") earlier.input = COMBINE[aggregator](earlier.input, input);
      return;
    }
    const add: Add = { op: "add", family, qualifier, timestampMicros: toMicros(timestampMs), input };
    byRow.set(slot, add);
    const cellRow = getOrAdd(this.rowsByKey, row, () => ({ key: row, hasSums: false, adds: [] }));
    cellRow.adds.push(add);
    if (aggregator === "sum") {
      cellRow.hasSums = true;
      this.sums.push([cellRow, add]);
    }
  }

  rows(): CellRow[] {
    for (const [row, add] of this.sums) {
      if (magnitude(add.input) < CARRY_UNIT) continue;
      row.adds.push({ ...add, qualifier: add.qualifier + CARRY_SUFFIX, input: add.input / CARRY_UNIT });
      add.input %= CARRY_UNIT;
    }
    return [...this.rowsByKey.values()];
  }
}
