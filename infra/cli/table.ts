import stringWidth from "string-width";

export interface Column {
  title: string;
  /** Numbers go on the right. */
  align?: "left" | "right";
}

const GAP = "  ";
const NULL_MARK = "(null)";
/** A longer cell is printed whole, but does not widen its column: one such value would pad every other row. */
const MAX_COLUMN_WIDTH = 80;
const PLAIN_ASCII = /^[ -~]*$/;
/** What moves the cursor, starts an escape sequence, breaks the line or reorders the text around it. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
/** Text that would pass for null, for nothing, for other text, or for text that was quoted here. */
const AMBIGUOUS = /^$|^null$|^\(null\)$|^["\s]|\s$/;

/** Text that is safe on a terminal: what the terminal would act on is spelled out as \uXXXX. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Padded columns under a ruled header, ending in a newline. Time grows in step with the number of cells. */
export function formatTable(columns: readonly Column[], rows: readonly (readonly (string | null)[])[]): string {
  const header = columns.map(({ title }) => printable(title));
  const body = rows.map((row) => row.map(showCell));
  const widths = header.map((title, index) =>
    body.reduce((widest, row) => {
      const width = widthOf(row[index] ?? "");
      return width > MAX_COLUMN_WIDTH ? widest : Math.max(widest, width);
    }, widthOf(title)),
  );
  const formatLine = (cells: string[]) =>
    cells
      .map((cell, index) => {
        const padding = " ".repeat(Math.max(0, (widths[index] ?? 0) - widthOf(cell)));
        return columns[index]?.align === "right" ? padding + cell : cell + padding;
      })
      .join(GAP)
      .trimEnd();
  return [header, widths.map((width) => "-".repeat(width)), ...body].map(formatLine).join("\n") + "\n";
}

function showCell(cell: string | null): string {
  if (cell === null) return NULL_MARK;
  return printable(AMBIGUOUS.test(cell) ? JSON.stringify(cell) : cell);
}

function widthOf(text: string): number {
  return PLAIN_ASCII.test(text) ? text.length : stringWidth(text);
}
