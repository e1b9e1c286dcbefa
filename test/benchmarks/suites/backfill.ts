// The built `bigtally backfill` and `bigtally verify`, on a log of events with ids, in a store in another process.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Ingestor } from "../../lib/ingest/ingestor";
import { queryRoutes } from "../../lib/query/routes";
import { call, configOf } from "../support/world";
import { PROJECT_ROOT, scratch } from "./rig/functions";
import { startBigtable } from "./rig/stores";

const EVENTS = { id: "id" };
const OLD = { events: EVENTS, metrics: { sales: { aggregate: "count" } } };
const NEW = { events: EVENTS, metrics: { revenue: { aggregate: "sum", of: "cents", by: ["shop"] } } };
const EVENTS_PER_MESSAGE = 5000;
const SHOPS = 100;
const UNCAPPED = ["--rate", "100000000"];

/** Each run fails unless the backfilled total is exact and `verify` agrees. */
export async function measureBackfill([fewer, more] = [100_000, 1_000_000]) {
  const [small, large] = [await measure(fewer), await measure(more)];
  return { small, large, timeRatio: large.backfill.seconds / small.backfill.seconds };
}

async function measure(eventCount: number) {
  await using bigtable = await startBigtable({ isEmbedded: true });
  const services = { ...bigtable.access, log: () => {}, publishNotice: async () => {} };
  const ingestor = new Ingestor(configOf(OLD), services);
  let expected = 0;
  for (let first = 0; first < eventCount; first += EVENTS_PER_MESSAGE) {
    const lines = Array.from({ length: Math.min(EVENTS_PER_MESSAGE, eventCount - first) }, (_, offset) => {
      const id = first + offset;
      expected += id % 9973;
      return JSON.stringify({ id, shop: `s${id % SHOPS}`, cents: id % 9973 });
    });
    await ingestor.ingest({ identity: `m${first}`, publishMs: Date.now(), data: Buffer.from(lines.join("\n")) });
  }

  writeFileSync(join(scratch, "backfill.yaml"), JSON.stringify(NEW));
  const backfill = await bigtally("backfill", bigtable.environment);
  const { json } = await call(queryRoutes(configOf(NEW), services), "/v1/metrics/revenue");
  assert.equal(json.totals[0].value, String(expected));
  return { eventCount, backfill, verify: await bigtally("verify", bigtable.environment) };
}

async function bigtally(command: string, environment: Record<string, string>) {
  const preload = ["--require", join(__dirname, "rig/report-peak.cjs")];
  const args = [join(PROJECT_ROOT, "dist/cli.js"), command, "revenue", "-c", "backfill.yaml", ...UNCAPPED];
  const env = { ...environment, METADATA_SERVER_DETECTION: "none" };
  const startMs = performance.now();
  const { stderr } = await promisify(execFile)(process.execPath, [...preload, ...args], { cwd: scratch, env });
  return { seconds: (performance.now() - startMs) / 1000, peakMb: Number(/(\d+)$/.exec(stderr)[1]) / 1e6 };
}
