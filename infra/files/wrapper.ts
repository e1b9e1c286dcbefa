import { isJsonText } from "./format";
import { quote, type FileRecord } from "./record";

/** An API's page, such as `{"data": […]}`, is one sound event, so nothing else would show that its items went uncounted. */
export async function* noteWrapper(
  chunks: AsyncIterable<FileRecord[]>,
  onNote: (note: string) => void,
): AsyncGenerator<FileRecord[]> {
  let first: FileRecord | undefined;
  let count = 0;
  for await (const records of chunks) {
    first ??= records[0];
    count += records.length;
    yield records;
  }
  if (count !== 1 || first === undefined || !isJsonText(first.json)) return;
  const event: unknown = JSON.parse(first.json);
  const [key] = (isObject(event) && Object.entries(event).find(([, value]) => isListOfObjects(value))) || [];
  if (key === undefined) return;
  onNote(`it is one event. If the items of ${quote(key)} are the events, take them out: jq -c '.${quote(key)}[]'`);
}

const isObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const isListOfObjects = (value: unknown) => Array.isArray(value) && value.length > 1 && value.every(isObject);
