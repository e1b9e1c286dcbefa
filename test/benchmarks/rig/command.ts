import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { PROJECT_ROOT, scratch } from "./functions";

/** Runs the built `bigtally` in the scratch folder, and fails unless it exits with 0. */
export async function runCommand(args: string[], environment = {}) {
  const preload = ["--require", join(__dirname, "report-peak.cjs")];
  const startMs = performance.now();
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    [...preload, join(PROJECT_ROOT, "dist/cli.js"), ...args],
    { cwd: scratch, env: { ...environment, METADATA_SERVER_DETECTION: "none" } },
  );
  return { stdout, seconds: (performance.now() - startMs) / 1000, peakMb: Number(/(\d+)$/.exec(stderr)[1]) / 1e6 };
}
