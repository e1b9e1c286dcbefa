// How a leaderboard's time and memory grow with its keys. The built jobs function runs in a process of its own, and
// this one holds the embedded Bigtable. It needs `npm run build`, and Linux, whose /proc gives the function's figures.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startEmbeddedBigtable, type EmbeddedBigtable } from "../../infra/local/bigtable/server";
import { tablePath } from "../../lib/bigtable/names";
import { parseConfig } from "../../lib/config/load";
import { compileMetrics, placementOf } from "../../lib/metrics/metric";
import { readSettings } from "../../lib/runtime/settings";
import { fixedTables } from "../../lib/schema/tables";
import { startFunction } from "../support/function-process";

const FILE = `
metrics:
  plays: { aggregate: count, by: [region, track] }
jobs:
  whole_key: { leaderboard: plays, window: total, top: 100, schedule: "* * * * *" }
  regrouped: { leaderboard: plays, by: [track], window: total, top: 100, schedule: "* * * * *" }
`;
const REGIONS = ["eu", "us"];
const CLOCK_TICKS_PER_SECOND = 100;

export interface LeaderboardFigures {
  /** `regrouped` ranks by the second dimension alone, which takes scratch rows. */
  job: "whole_key" | "regrouped";
  keys: number;
  seconds: number;
  /** The function's own, which other work on the machine hardly changes. */
  cpuSeconds: number;
  peakMegabytes: number;
}

export async function measureLeaderboard(keyCounts = [100_000, 1_000_000]): Promise<LeaderboardFigures[]> {
  const folder = mkdtempSync(join(tmpdir(), "bigtally-"));
  const configPath = join(folder, "bigtally.yaml");
  writeFileSync(configPath, FILE);
  const figures: LeaderboardFigures[] = [];
  for (const keys of keyCounts) {
    const bigtable = await startEmbeddedBigtable();
    try {
      fill(bigtable, keys / REGIONS.length);
      const environment = { BIGTABLE_EMULATOR_HOST: bigtable.address, BIGTALLY_CONFIG: configPath };
      for (const job of ["whole_key", "regrouped"] as const) figures.push(await measure(job, keys, environment));
    } finally {
      await bigtable.close();
    }
  }
  rmSync(folder, { recursive: true });
  return figures;
}

/** In each region, the tracks' counts are the numbers from 1 to `tracks`, shuffled. */
function fill({ engine, address }: EmbeddedBigtable, tracks: number): void {
  const config = parseConfig(FILE, "bigtally.yaml");
  const settings = readSettings({ BIGTABLE_EMULATOR_HOST: address });
  const metrics = tablePath(settings, "metrics");
  for (const table of fixedTables(config)) engine.ensureTable({ ...table, name: tablePath(settings, table.name) });
  const [metric] = compileMetrics(config);
  const { prefix, family } = placementOf(metric, "total");
  for (const region of REGIONS) {
    for (let track = 0; track < tracks; track++) {
      const input = BigInt(1 + ((track * 7919) % tracks));
      const add = { op: "add", family, qualifier: metric.series, timestampMicros: 0, input } as const;
      engine.mutateRows(metrics, [{ key: `${prefix}${region}#track-${track}#2026`, mutations: [add] }]);
    }
  }
}

async function measure(job: LeaderboardFigures["job"], keys: number, environment): Promise<LeaderboardFigures> {
  const bundleDir = join(__dirname, "../../dist/functions");
  const { url, child, stop } = await startFunction({ bundleDir, target: "jobs", environment });
  const proc = (name: string) => readFileSync(`/proc/${child.pid}/${name}`, "utf8");
  const cpuSeconds = () => {
    const [userTicks, systemTicks] = proc("stat").split(") ")[1].split(" ").slice(11, 13).map(Number);
    return (userTicks + systemTicks) / CLOCK_TICKS_PER_SECOND;
  };
  try {
    await fetch(`${url}/health`);
    const [startMs, cpuBefore] = [performance.now(), cpuSeconds()];
    const answer = await (await fetch(`${url}/v1/jobs/${job}`, { method: "POST" })).json();
    const seconds = (performance.now() - startMs) / 1000;
    const expected = job === "whole_key" ? [keys, String(keys / 2)] : [keys / 2, String(keys)];
    assert.deepEqual([answer.result?.keys, answer.result?.top[0].value], expected, answer.detail);
    const peakMegabytes = Number(/VmHWM:\s*(\d+)/.exec(proc("status"))[1]) / 1024;
    return { job, keys, seconds, cpuSeconds: cpuSeconds() - cpuBefore, peakMegabytes };
  } finally {
    await stop();
  }
}
