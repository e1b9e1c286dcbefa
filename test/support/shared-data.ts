import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** A suite over a public data file that is kept outside the project. Without the file it skips, and says so. */
export function describeWithData(name: string, suite: (path: string) => void): void {
  const path = resolve(__dirname, "../../../shared/data", name);
  if (existsSync(path)) return describe(name, () => suite(path));
  process.stderr.write(`Skipped the tests of ${name}: there is no ${path}.\n`);
  test.skip(`${name} is absent`, () => {});
}
