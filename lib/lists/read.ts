import type { DimensionValues } from "../events/fields";
import { LISTS } from "../schema/tables";
import { chain, column, NEWEST } from "../store/cells";
import { MAX_ROW_KEY_BYTES } from "../store/limits";
import { readAll } from "../store/read";
import type { StoreAccess } from "../store/retry";
import { greatestLines, LINES_COLUMN, parseLines } from "../writes/append";
import { listKey, parseEntry, type List } from "./list";

/** Newest first. What is stored may be out of order, repeated, and up to twice as long. */
export async function readList(access: StoreAccess, list: List, values: DimensionValues) {
  const key = listKey(list, values);
  if (key.length > MAX_ROW_KEY_BYTES) return [];
  const filter = chain(column(LISTS.entries, LINES_COLUMN), NEWEST);
  const [row] = await readAll(access, { table: LISTS.table, keys: [key], filter });
  const lines = row?.cells.flatMap(({ value }) => parseLines(value)) ?? [];
  return greatestLines(lines, list.length).map(parseEntry);
}
