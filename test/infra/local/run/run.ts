import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bigtally } from "../../cli/commands/in-process";

export const jsonLines = (text) =>
  text
    .split("\n")
    .filter((line) => line !== "")
    .map((line) => JSON.parse(line));

/** `metric window [start] [dimension values as JSON] value`, short enough to write expectations by hand. */
export const brief = ({ metric, window, start, by, value }) =>
  [metric, window, start ?? [], Object.values(by).map((text) => JSON.stringify(text)), value].flat().join(" ");

/** Runs `files`, which maps names to contents, or is the lines of events.jsonl. Messages show the names alone. */
export async function run(config, files, { args = ["--json"], input = "" } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "bigtally-run-"));
  const asLine = (event) => (typeof event === "string" ? event : JSON.stringify(event));
  const named = Array.isArray(files) ? { "events.jsonl": files.map(asLine).join("\n") } : files;
  try {
    const paths = Object.entries({ "bigtally.yaml": asLine(config), ...named }).map(([name, content]) => {
      writeFileSync(join(folder, name), content as string);
      return join(folder, name);
    });
    const result = await bigtally(["run", "-c", ...paths, ...args], { input });
    const values = args.includes("--json") ? jsonLines(result.stdout) : [];
    return { ...result, stderr: result.stderr.replaceAll(`${folder}/`, ""), values, lines: values.map(brief) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
