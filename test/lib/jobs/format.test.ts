// Stored format version 1. A deployment can be upgraded in the middle of a run, so progress is pinned too.
import { createHash } from "node:crypto";
import { functionsOn, jobRows, jobsWorld } from "./support";

const FILE = `
metrics:
  revenue: { aggregate: sum, of: x, by: [shop, item], windows: [day] }
jobs:
  week: { rollup: revenue, last: 7d, schedule: "5 * * * *" }
  board: { leaderboard: revenue, by: [item], window: day, top: 3, schedule: "5 * * * *" }
  daily: { report: revenue, window: day, schedule: "5 0 * * *" }
`;
const NOW_MS = Date.parse("2026-04-15T12:05:00Z");
const dayMs = (day) => Date.UTC(2026, 3, day);
const sha = (value, digits) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, digits);

const SERIES = "revenue@fcf1239e2c";
const READS = ["revenue", `${SERIES}/day`];
const RUN = { scheduledMs: NOW_MS, number: NOW_MS };

async function afterOneStep(name, daysLater = 0) {
  const world = jobsWorld(FILE, { now: `2026-04-${15 - daysLater}T12:05:00Z` });
  await world.send([
    { shop: "a#1", item: null, x: 258 },
    { shop: "b", item: "fig", x: 1 },
  ]);
  world.clock.set("2026-04-15T12:05:00Z");
  const services = { ...world.services, random: { fraction: () => 0, hex: (bytes) => "ab".repeat(bytes) } };
  const functions = functionsOn(world, { services, workMs: 0, maxKeysPerStep: 1 });
  await functions.fire(name);
  const cellsOf = (prefix) =>
    jobRows(world, prefix).flatMap(({ key, cells }) =>
      cells.map(({ family, qualifier, timestampMicros, value }) => {
        const text = value.length === 8 ? value.toString("hex") : value.toString();
        return [key, `${family}:${qualifier}`, timestampMicros / 1000, text];
      }),
    );
  const stateOf = (qualifier) => JSON.parse(cellsOf("1#job#").find((cell) => cell[1] === `result:${qualifier}`)[3]);
  return { ...functions, cellsOf, stateOf };
}

test("a rollup's rows, and a job's own", async () => {
  const { cellsOf, stateOf, finish, get } = await afterOneStep("week");
  const definition = `week@${sha(["rollup", READS, 7], 10)}`;
  const range = { fromMs: dayMs(9), toMs: dayMs(16) };
  const key = "1#rollup#week#a%231#%null#";
  expect(cellsOf("1#rollup#").sort()).toEqual([
    [key, "result:about", NOW_MS, JSON.stringify({ definition, ...range, isEmpty: false })],
    [key, "result:run", NOW_MS, NOW_MS.toString(16).padStart(16, "0")],
    [key, `sum:${definition}`, NOW_MS, "0000000000000102"],
  ]);
  const progress = { range, stage: "merge", from: "1#shop,item#y#b#fig#", keys: 1 };
  expect(stateOf("open")).toEqual({ definition, ...RUN, progress });

  await finish("week");
  expect(cellsOf("1#job#")).toEqual([
    ["1#job#week", "result:latest", NOW_MS, expect.any(String)],
    ["1#job#week", "result:version", NOW_MS, "abababababababab"],
  ]);
  expect(stateOf("latest")).toEqual({ definition, ...RUN, answer: await get("/v1/jobs/week") });
});

test("a leaderboard's progress and scratch rows", async () => {
  const { cellsOf, stateOf } = await afterOneStep("board");
  const spill = "abababababababab";
  expect(cellsOf("1#scratch#")).toEqual([
    [`1#scratch#board#000${NOW_MS}#${sha([null], 2)}#${spill}`, "result:groups", 0, '[[[null],[["","258"]]]]'],
  ]);
  expect(stateOf("open")).toEqual({
    definition: `board@${sha(["leaderboard", READS, ["item"], 3], 10)}`,
    ...RUN,
    progress: {
      range: { fromMs: dayMs(15), toMs: dayMs(16) },
      after: ["a#1", null],
      spills: [spill],
      keys: 0,
      top: [],
    },
  });
});

test("a report's progress and the id of its notices", async () => {
  const { stateOf } = await afterOneStep("daily", 1);
  const definition = `daily@${sha(["report", READS], 10)}`;
  expect(stateOf("open")).toEqual({
    definition,
    ...RUN,
    progress: {
      ...{ fromMs: dayMs(14), toMs: dayMs(15), windows: 0, expiredWindows: 0, notices: 1 },
      next: { startMs: dayMs(14), metricIndex: 0, part: 2, after: ["a#1", null], total: [["", "258"]] },
      unsent: expect.objectContaining({ id: `report-${sha([definition, "revenue", dayMs(14), 1], 32)}`, part: 1 }),
    },
  });
});
