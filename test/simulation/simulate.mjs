// `npm run simulate`. The simulation runs as a bundle, which is several times faster than under jest, and which lets
// WITHOUT=RULE break one of the protocol's rules in the bundle alone.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { withoutRule } from "./rules.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "bigtally-simulation-"));
try {
  const outfile = join(folder, "simulation.cjs");
  await build({
    entryPoints: [here("harness/main.ts")],
    outfile,
    bundle: true,
    platform: "node",
    packages: "external",
    sourcemap: "inline",
    plugins: process.env.WITHOUT ? [withoutRule(process.env.WITHOUT)] : [],
  });
  const flags = ["--enable-source-maps", "--min-semi-space-size=32", "--max-semi-space-size=32"];
  const { status } = spawnSync(process.execPath, [...flags, outfile, ...process.argv.slice(2)], {
    stdio: "inherit",
    env: { ...process.env, NODE_PATH: here("../../node_modules") },
  });
  process.exitCode = status ?? 1;
} finally {
  rmSync(folder, { recursive: true });
}
