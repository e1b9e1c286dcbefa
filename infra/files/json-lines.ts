import { LineError, MAX_RECORD_CHARS, type FileRecord } from "./record";

/** Lines pass through unparsed, so no number is rounded, and a broken line is ingest's to reject. */
export async function* readJsonLines(chunks: AsyncIterable<string>): AsyncGenerator<FileRecord[]> {
  let line = 1;
  let unfinished = "";
  for await (const chunk of chunks) {
    const texts = chunk.split("\n");
    texts[0] = unfinished + (texts[0] ?? "");
    const records: FileRecord[] = [];
    for (const [index, json] of texts.entries()) {
      if (json.length > MAX_RECORD_CHARS) throw tooLong(line);
      if (index === texts.length - 1) {
        unfinished = json;
        break;
      }
      if (json.trim() !== "") records.push({ json, line });
      line++;
    }
    yield records;
  }
  if (unfinished.trim() !== "") yield [{ json: unfinished, line }];
}

export function tooLong(line: number): LineError {
  return new LineError(
    line,
    `one event here is over ${MAX_RECORD_CHARS.toLocaleString("en")} characters long. ` +
      "If it wraps a list of events, take the list out first, for example with jq -c '.events[]'.",
  );
}
