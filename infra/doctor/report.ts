import type { Finding } from "./contract";

const INDENT = " ".repeat(6);

export const isFailure = ({ required, holds }: Finding): boolean => required && !holds;

export function describeFinding(finding: Finding): string {
  const { name, assumption, matters, holds, observed, knownDifference } = finding;
  const heading = `${name}: ${assumption}`;
  if (holds) return `ok    ${heading}${observed === undefined ? "" : ` (${observed})`}\n`;
  const lines = [`${isFailure(finding) ? "FAIL" : "note"}  ${heading}`, `Found: ${observed ?? ""}`];
  if (knownDifference !== undefined) lines.push(`Known in Google's emulator: ${knownDifference}`);
  lines.push(`${finding.required ? "Needed by" : "For information. It bears on"}: ${matters}`);
  return `${lines.join(`\n${INDENT}`)}\n`;
}

export function summarize(findings: Finding[]): string {
  const required = findings.filter((finding) => finding.required);
  const failures = findings.filter(isFailure);
  const notes = findings.filter((finding) => !finding.required && !finding.holds);
  const counts = `${required.length - failures.length} of ${required.length} required checks hold. Of ${findings.length - required.length} for information, ${notes.length} differ.`;
  if (failures.length === 0) return `${counts}\n`;
  const advice = failures.every(({ knownDifference }) => knownDifference !== undefined)
    ? "Every failure is a known difference of Google's emulator. The embedded Bigtable of `bigtally dev` has none of them."
    : "Do not rely on the features named under each FAIL. If conditional writes or increments were refused, set BIGTALLY_APP_PROFILE to a single-cluster profile that allows transactional writes.";
  return `${counts}\n${advice}\n`;
}
