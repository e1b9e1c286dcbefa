import { jobsWorld, pairsOf } from "./support";

const FILE = `
events: { time: t }
views:
  open_orders:
    record: order
    version: version
    deleted_when: { status: cancelled }
    by: [country, channel]
    window: day
    metrics:
      value: { aggregate: sum, of: amount }
      buyers: { aggregate: distinct, of: buyer }
jobs:
  by_value: { leaderboard: value, window: day, top: 2, schedule: "0 0 * * *" }
  by_buyers: { leaderboard: buyers, by: [channel], window: day, schedule: "0 0 * * *" }
  daily: { report: [value, buyers], window: day, schedule: "0 0 * * *" }
`;
const MIDNIGHT = "2026-04-15T00:00:00Z";
const order = (order, country, channel, buyer, amount, rest = {}) => ({
  ...{ t: "2026-04-14 10:00", version: 1, order, country, channel, buyer, amount },
  ...rest,
});

test.each([1, 100])(
  "leaderboards and reports read a view's current records, %i keys a step",
  async (maxKeysPerStep) => {
    const world = jobsWorld(FILE, { maxKeysPerStep, workMs: 0 });
    await world.send([
      ...[order(1, "FR", "web", "u1", 5), order(2, "GB", "web", "u1", 7), order(3, "GB", "web", "u2", 1)],
      ...[order(4, "GB", "shop", "u3", 90), order(5, "US", "shop", "u4", 6)],
      order(6, "FR", "web", "u9", 500, { t: "2026-04-13 10:00" }),
    ]);
    await world.send([order(4, "GB", "shop", "u3", 90, { version: 2, status: "cancelled" })]);

    expect(pairsOf((await world.finish("by_value", MIDNIGHT)).top)).toEqual([
      ["GB", "web", "8"],
      ["US", "shop", "6"],
    ]);
    expect(pairsOf((await world.finish("by_buyers", MIDNIGHT)).top)).toEqual([
      ["web", "2"],
      ["shop", "1"],
    ]);
    await world.finish("daily", MIDNIGHT);
    expect(world.notices.filter(({ last }) => last).map(({ total }) => total)).toEqual(["19", "3"]);
    expect(world.notices.flatMap(({ rows }) => rows.map(({ value }) => value))).toEqual(["5", "8", "6", "1", "2", "1"]);
  },
);
