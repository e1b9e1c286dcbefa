import { DECIMAL_MARKS, type DecimalMark } from "../options";
import type { Notation } from "./convention";

/** Groups of three, or India's twos before a three, by the other mark, a space or an apostrophe. */
function spelling(decimalMark: string, groupMark: string): RegExp {
  const gap = `[${groupMark} \u00a0\u202f'\u2019]`;
  const whole = String.raw`\d*|[1-9]\d{0,2}(?:${gap}\d{3})+|[1-9]\d?(?:,\d\d)+${groupMark === "," ? "," : "(?!)"}\d{3}`;
  return new RegExp(String.raw`^(?=[.,]?\d)(${whole})(?:[${decimalMark}](\d+))?([eE][-+]?\d+)?$`);
}

const SPELLINGS = { point: spelling(".", ","), comma: spelling(",", ".") };
/** A leading minus, an accountant's brackets, or the trailing minus of SAP and banks. */
const NEGATIVE = /^[-\u2212](.+)$|^\((.+)\)$|^(.+)-$/;

/** Where the decimal mark is a comma, spreadsheets separate cells by semicolons. Elsewhere 1.234 is just that. */
export function numberNotation(delimiter: string): Notation<DecimalMark> {
  return {
    flag: "--decimal",
    choices: DECIMAL_MARKS,
    read(cell) {
      if (/^-?\d+$/.test(cell)) return undefined;
      const negated = NEGATIVE.exec(cell)?.slice(1).join("");
      const texts = new Map<DecimalMark, string>();
      for (const mark of DECIMAL_MARKS) {
        const [matched, whole = "", fraction, exponent = ""] =
          SPELLINGS[mark].exec(negated ?? cell.replace(/^\+/, "")) ?? [];
        if (matched === undefined) continue;
        const digits = `${whole.replace(/\D/g, "") || "0"}${fraction === undefined ? "" : `.${fraction}`}`;
        texts.set(mark, `${negated === undefined ? "" : "-"}${digits}${exponent}`);
      }
      if (texts.size === 0) return undefined;
      return { texts, customary: delimiter !== ";" && !cell.includes(",") ? "point" : undefined };
    },
  };
}
