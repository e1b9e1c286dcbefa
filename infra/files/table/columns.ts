import { LineError, quote } from "../record";
import type { Row } from "./rows";

/** `Customer ID`, `customer_id` and `CustomerID` are one name. */
export function looseName(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_.-]/g, "");
}

/** Each column's field name: its header, or the metrics file's spelling of it. */
export function nameColumns({ cells, line }: Row, fields: string[]): string[] {
  const headers = cells.map((cell, index) => cell || `column_${index + 1}`);
  const columnOf = new Map<string, number>();
  for (const [index, header] of headers.entries()) {
    const earlier = columnOf.get(header);
    if (earlier !== undefined) {
      throw new LineError(
        line,
        `columns ${earlier + 1} and ${index + 1} are both named ${quote(header)}. Rename one, ` +
          "or pass --header-line if this line is not the header.",
      );
    }
    columnOf.set(header, index);
  }

  const unclaimed = headers.filter((header) => !fields.includes(header));
  const renamed = new Map<string, string>();
  for (const field of fields.filter((name) => !columnOf.has(name))) {
    const [header, rival] = unclaimed.filter((name) => looseName(name) === looseName(field));
    if (header === undefined) continue;
    if (rival !== undefined) throw ambiguous(line, `the field ${quote(field)} could be the column`, header, rival);
    const taken = renamed.get(header);
    if (taken !== undefined) throw ambiguous(line, `the column ${quote(header)} could be the field`, taken, field);
    renamed.set(header, field);
  }
  return headers.map((header) => renamed.get(header) ?? header);
}

function ambiguous(line: number, subject: string, one: string, other: string): LineError {
  return new LineError(
    line,
    `${subject} ${quote(one)} or ${quote(other)}. Spell it the same in the header and in the metrics file.`,
  );
}
