// Rewrites the dates that people type to RFC 3339. A time without an offset stays without one, for `timezone` to place.
import { DateTime } from "luxon";
import { DATE_ORDERS, type DateOrder } from "../options";
import type { Notation } from "./convention";

const MAX_REMEMBERED_DATES = 10_000;

const READ_BY_INGEST = /^(\d+(\.\d+)?|\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.+Z-]*)?)$/;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
const CLOCK =
  /(?:,? (?:at )?|[T:])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.?m\.?)? ?(Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?)?$/i;

/** For luxon, once every separator is a space. */
const NUMERIC_FORMATS = { dmy: ["d M yyyy", "d M yy"], mdy: ["M d yyyy", "M d yy"], ymd: ["yy MM dd"] };
const PLAIN_FORMATS = [
  "yyyy M d",
  ...["MMM", "MMMM"].flatMap((month) => [`d ${month} yy`, `${month} d yy`, `yyyy ${month} d`]),
];

export function dateNotation(): Notation<DateOrder> {
  // luxon takes tens of microseconds for each format that it tries, and a file has few different days.
  const remembered = new Map<string, [DateOrder, string][]>();
  return {
    flag: "--date-order",
    choices: DATE_ORDERS,
    read(cell) {
      if (READ_BY_INGEST.test(cell)) return undefined;
      const text = cell.replace(/\s+/g, " ").replace(WEEKDAY, "");
      const clock = CLOCK.exec(text);
      const time = clock ? readClock(clock) : "";
      const date = text.slice(0, clock?.index);
      if (remembered.size === MAX_REMEMBERED_DATES) remembered.clear();
      const days = remembered.get(date) ?? readDate(date);
      remembered.set(date, days);
      if (days.length === 0 || time === undefined) return undefined;
      const texts = new Map(days.map(([order, day]) => [order, day + time]));
      return { texts, customary: /^\d+\.\d+\.\d{4}$/.test(date) ? "dmy" : undefined };
    },
  };
}

function readDate(date: string): [DateOrder, string][] {
  const words = date
    .replace(/(?<=\d)(st|nd|rd|th)\b/i, "")
    .replace(/\bsept\b/i, "Sep")
    .replace(/[-/., ]+/g, " ")
    .trim();
  const plain = firstFit(words, PLAIN_FORMATS);
  return DATE_ORDERS.flatMap((order): [DateOrder, string][] => {
    const day = plain ?? firstFit(words, NUMERIC_FORMATS[order]);
    return day === undefined ? [] : [[order, day]];
  });
}

function firstFit(words: string, formats: string[]): string | undefined {
  for (const format of formats) {
    const day = DateTime.fromFormat(words, format, { zone: "utc", locale: "en-US" }).toISODate();
    if (day !== null) return day;
  }
  return undefined;
}

function readClock(clock: RegExpExecArray): string | undefined {
  const [, hourText, minute = "", second = "00", fraction, half, utc, sign, offsetHours = "", offsetMinutes = "00"] =
    clock;
  const shown = Number(hourText);
  if (half !== undefined && shown > 12) return undefined;
  const hour = half === undefined ? shown : (shown % 12) + (half.toLowerCase() === "p" ? 12 : 0);
  const zone = utc === undefined ? "" : "Z";
  const offset = sign === undefined ? zone : `${sign}${offsetHours.padStart(2, "0")}:${offsetMinutes}`;
  return `T${String(hour).padStart(2, "0")}:${minute}:${second}${fraction === undefined ? "" : `.${fraction}`}${offset}`;
}
