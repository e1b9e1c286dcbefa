// What a claim holds, format version 1: a JSON header, then a line for each event, blank where one was rejected.
//   [1,<publish ms>]                                   an event with an id
//   [1,<publish ms>,"<message identity>",<first index>]   a slice of a message
// With `events.log: false` it is empty.
import type { Origin } from "../events/identify";

const VERSION = 1;

export const eventRecord = ({ publishMs }: Origin, text: string): string => `[${VERSION},${publishMs}]\n${text}`;

export function sliceRecord({ publishMs, messageIdentity, index }: Origin, lines: readonly string[]): string {
  return `${JSON.stringify([VERSION, publishMs, messageIdentity, index])}\n${lines.join("\n")}`;
}

/** The events that a unit counted. Undefined if they were not logged. */
export function parseRecord(record: Buffer): { text: string; origin: Origin }[] | undefined {
  if (record.length === 0) return undefined;
  const [header = "", ...lines] = record.toString().split("\n");
  const [version, publishMs, messageIdentity = "", first = 0] = JSON.parse(header) as [
    number,
    number,
    string?,
    number?,
  ];
  if (version !== VERSION) throw new Error(`The event log has format ${version}, from a later bigtally. Use that one.`);
  return lines.flatMap((text, offset) =>
    text === "" ? [] : { text, origin: { messageIdentity, publishMs, index: first + offset } },
  );
}
