import { finished } from "node:stream/promises";
import { CsvError, parse, type Options } from "csv-parse";
import { countLineBreaks, LineError } from "../record";

export interface Row {
  cells: string[];
  line: number;
}

/** As much as ingest accepts in one event. It also bounds what an unclosed quote can swallow. */
const MAX_ROW_BYTES = 1_048_576;

/** A quoted cell may be padded, and `5" nail` needs no quotes. */
export const dialect = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: "\n",
  trim: true,
  relax_quotes: true,
  relax_column_count: true,
  max_record_size: MAX_ROW_BYTES,
});

export const isBlank = (cells: string[]): boolean => cells.every((cell) => cell === "");

/** The rows that are not blank, from `firstLine` on. */
export async function* readRows(
  chunks: AsyncIterable<string>,
  delimiter: string,
  firstLine: number,
): AsyncGenerator<Row[]> {
  const parser = parse(dialect(delimiter));
  const ended = finished(parser, { readable: false }).catch(() => undefined);
  let line = firstLine;
  const takeRows = () => {
    const rows: Row[] = [];
    for (let cells; (cells = parser.read() as string[] | null); line++) {
      // Inside quotes too, or an exporter that quotes every cell would give other values than one that does not.
      const trimmed = cells.map((cell) => cell.trim());
      if (!isBlank(trimmed)) rows.push({ cells: trimmed, line });
      for (const cell of cells) {
        // csv-parse gives the opening quote back when the closing one was out of place: rows were swallowed.
        if (cell.includes("\n") && cell.startsWith('"') && cell.indexOf('"', 1) > cell.indexOf("\n"))
          throw badQuote(line);
        line += countLineBreaks(cell);
      }
    }
    if (parser.errored) throw explain(parser.errored, line);
    return rows;
  };
  for await (const chunk of fromLine(chunks, firstLine)) {
    parser.write(chunk);
    yield takeRows();
  }
  parser.end();
  await ended;
  yield takeRows();
}

/** A title is dropped unparsed, since it need not be CSV. */
async function* fromLine(chunks: AsyncIterable<string>, firstLine: number): AsyncGenerator<string> {
  let linesToDrop = firstLine - 1;
  for await (let chunk of chunks) {
    for (; linesToDrop > 0 && chunk.includes("\n"); linesToDrop--) chunk = chunk.slice(chunk.indexOf("\n") + 1);
    if (linesToDrop === 0) yield chunk;
  }
}

const QUOTING = 'Put quotes around the whole cell, and write a quote inside it as "".';

const badQuote = (line: number) =>
  new LineError(line, `a cell opens with a quote and does not end with one. ${QUOTING}`);

function explain(error: Error, line: number): Error {
  if (!(error instanceof CsvError)) return error;
  if (error.code !== "CSV_MAX_RECORD_SIZE") return badQuote(line);
  return new LineError(line, `the row is over 1 MB, or a quote is never closed. ${QUOTING}`);
}
