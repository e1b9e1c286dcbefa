// `npm run bench`. docs/performance.md describes the method.
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { join } from "node:path";
import { Argument, Command } from "commander";
import { PROJECT_ROOT } from "./rig/functions";
import { hasEmulator } from "./rig/stores";
import { backfill } from "./suites/backfill";
import { conditions } from "./suites/conditions";
import { files } from "./suites/files";
import { ingest } from "./suites/ingest";
import { instance } from "./suites/instance";
import { leaderboard } from "./suites/leaderboard";
import { model } from "./suites/model";
import { serving } from "./suites/serving";
import { sketches } from "./suites/sketches";

const SUITES = { ingest, conditions, serving, sketches, instance, files, leaderboard, backfill, model };
const PAGE = join(PROJECT_ROOT, "docs/performance.md");
const CHART = join(PROJECT_ROOT, "docs/images/cpu-per-event.svg");

process.env.METADATA_SERVER_DETECTION = "none";

void new Command("npm run bench --")
  .addArgument(new Argument("[suites...]", "all of them by default").choices(Object.keys(SUITES)))
  .option("--runs <count>", "each figure is the median of this many runs", Number, 3)
  .option("--seconds <count>", "how long each run is measured", Number, 4)
  .option("--write", "put the findings into docs/performance.md")
  .addHelpText("after", "\nExample:\n  npm run bench -- ingest --runs 1")
  .action(async (names, { runs, seconds, write }) => {
    const report = (name: string, findings: string) => {
      console.log(`\n## ${name}\n\n${findings}`);
      if (write) replaceSection(name, findings);
    };
    const options = { runCount: runs, durationMs: 1000 * seconds, chartPath: write ? CHART : undefined };
    report("machine", describeMachine());
    for (const name of names.length > 0 ? names : Object.keys(SUITES)) report(name, await SUITES[name](options));
  })
  .parseAsync();

function describeMachine(): string {
  const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const store = hasEmulator ? "Google's Bigtable emulator" : "the embedded Bigtable, as Google's emulator is absent";
  const date = new Date().toISOString().slice(0, 10);
  return `Measured on ${date}: ${machine}, Node ${process.versions.node}, ${store}.`;
}

function replaceSection(name: string, findings: string): void {
  const section = new RegExp(`(<!-- bench: ${name} -->\n)[^]*?(<!-- end -->)`);
  const page = readFileSync(PAGE, "utf8");
  writeFileSync(
    PAGE,
    page.replace(section, (_, start, end) => `${start}\n${findings}\n\n${end}`),
  );
}
