// A unit's row in the events table holds a claim from each batch that tried to count it:
//   claim:<lane>:<batch>             the unit's record; its timestamp is the attempt's age
//   claim:<lane>:<batch>:withdrawn   that batch found the unit to be a duplicate
import { EVENTS } from "../schema/tables";
import { toMicros } from "../store/cells";
import { mutateAll } from "../store/mutate";
import type { StoreAccess } from "../store/retry";
import type { Filter, Key, Row } from "../store/store";
import type { Unit } from "../writes/delivery";
import type { BatchId } from "./stored-batch";

export interface Attempt extends BatchId {
  /** When these units were first tried. It is kept across retries, so that every attempt becomes the oldest in time. */
  bornMs: number;
}

export interface Claim extends Attempt {
  record: Buffer;
}

const WITHDRAWN = ":withdrawn";
const EMPTY = Buffer.alloc(0);

export const claimName = ({ lane, number }: BatchId): Key => `${lane}:${number}`;

export function writeClaims(access: StoreAccess, attempt: Attempt, units: ReadonlyMap<Key, Unit>): Promise<void> {
  const records = Array.from(units, ([key, { record }]): [Key, Buffer] => [key, Buffer.from(record)]);
  return setCells(access, attempt, claimName(attempt), records);
}

/** A tombstone rather than a delete, which a delayed copy of the claim could land after. They expire together. */
export function withdrawClaims(access: StoreAccess, attempt: Attempt, keys: Iterable<Key>): Promise<void> {
  const tombstones = Array.from(keys, (key): [Key, Buffer] => [key, EMPTY]);
  return setCells(access, attempt, claimName(attempt) + WITHDRAWN, tombstones);
}

/** Expired claims linger until they are collected, and must not count. */
export const unexpiredClaims = (nowMs: number, keepEventsMs: number): Filter => ({
  op: "timestamps",
  fromMicros: toMicros(Math.max(0, nowMs - keepEventsMs)),
});

/** The row's claims that are not withdrawn. */
export function standingClaims({ cells }: Row): Claim[] {
  const qualifiers = new Set(cells.map(({ qualifier }) => qualifier));
  return cells
    .filter(({ qualifier }) => !qualifier.endsWith(WITHDRAWN) && !qualifiers.has(qualifier + WITHDRAWN))
    .map(({ qualifier, timestampMicros, value }) => {
      const [lane = "", number] = qualifier.split(":");
      return { lane, number: Number(number), bornMs: timestampMicros / 1000, record: value };
    });
}

function setCells(access: StoreAccess, { bornMs }: Attempt, qualifier: Key, values: [Key, Buffer][]): Promise<void> {
  const timestampMicros = toMicros(bornMs);
  return mutateAll(
    access,
    EVENTS.table,
    values.map(([key, value]) => ({
      key,
      mutations: [{ op: "set", family: EVENTS.claims, qualifier, timestampMicros, value }],
    })),
  );
}
