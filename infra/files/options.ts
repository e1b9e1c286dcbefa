import { InvalidArgumentError, Option, type Command } from "commander";

export const FORMATS = ["jsonl", "json", "csv", "tsv"] as const;
export const DECIMAL_MARKS = ["point", "comma"] as const;
export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];
export type DateOrder = (typeof DATE_ORDERS)[number];

/** The flags that settle what a file leaves open. */
export interface FileOptions {
  format?: (typeof FORMATS)[number];
  encoding?: string;
  delimiter?: string;
  headerLine?: number;
  decimal?: DecimalMark;
  dateOrder?: DateOrder;
  keepTotals?: boolean;
}

export function addFileOptions(command: Command): Command {
  const options = [
    new Option("--format <format>", "what the file holds").choices(FORMATS),
    new Option("--encoding <name>", "such as windows-1252 or utf-16 (default: utf-8)").argParser(parseEncoding),
    new Option("--delimiter <character>", "what separates the cells; `tab` for a tab").argParser(parseDelimiter),
    new Option("--header-line <number>", "the line that names the columns").argParser(parseLineNumber),
    new Option("--decimal <mark>", "point for 1,234.5 or comma for 1.234,5").choices(DECIMAL_MARKS),
    new Option("--date-order <order>", "how to read a date such as 01/02/2024").choices(DATE_ORDERS),
    new Option("--keep-totals", "count rows labelled Total as events"),
  ];
  for (const option of options) command.addOption(option.helpGroup("Reading files (needed only when a message asks):"));
  return command;
}

/** The flags that would give these options again. */
export function asArguments({
  format,
  encoding,
  delimiter,
  headerLine,
  decimal,
  dateOrder,
  keepTotals,
}: FileOptions): string[] {
  const values = {
    format,
    encoding,
    delimiter: delimiter?.replace("\t", "tab"),
    "header-line": headerLine,
    decimal,
    "date-order": dateOrder,
  };
  return [
    ...Object.entries(values).flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}`, String(value)])),
    ...(keepTotals === true ? ["--keep-totals"] : []),
  ];
}

function parseEncoding(name: string): string {
  try {
    return new TextDecoder(name).encoding;
  } catch {
    throw new InvalidArgumentError("Give a name such as utf-8, utf-16, windows-1252 or shift_jis.");
  }
}

function parseDelimiter(text: string): string {
  if (text === "tab" || text === "\\t") return "\t";
  if (!/^[^"\r\n]$/u.test(text)) throw new InvalidArgumentError("Give one character, such as ';', or the word tab.");
  return text;
}

function parseLineNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a line number, counting from 1.");
  return Number(text);
}
