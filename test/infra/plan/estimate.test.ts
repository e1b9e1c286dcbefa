import { estimate } from "../../../infra/plan/estimate";
import { footprintOf } from "../../../infra/plan/footprint";
import { configOf } from "../../support/world";

const CLICKS = "metrics: { clicks: { aggregate: count, by: [ad], windows: [hour, total] } }\n";
const WITH_IDS = `${CLICKS}events: { id: id }`;

const model = (file: string, traffic = {}) =>
  estimate(footprintOf(configOf(file)), {
    eventsPerSecond: 1000,
    eventsPerMessage: 1,
    keys: 100,
    eventBytes: 200,
    ...traffic,
  });

test("prices the parts that need no measurement as a calculator does", () => {
  // 1,000 events a second are 2,628 million in a month of 730 hours.
  const { monthlyUsd, eventLogGib } = model(WITH_IDS);
  expect(monthlyUsd.functionRequests).toBeCloseTo(1051.2);
  // Each is billed as 1,000 bytes, twice: 4.780 TiB at 40.
  expect(monthlyUsd.pubSub).toBeCloseTo(191.21);
  expect(monthlyUsd.bigtableNodes).toBeCloseTo(474.5);
  // 32 days of events, at 285 bytes each.
  expect(eventLogGib).toBeCloseTo(733.85);
  const { total, ...parts } = monthlyUsd;
  expect(total).toBeCloseTo(Object.values(parts).reduce((sum, usd) => sum + usd));
  // Packed, they are billed by their own size.
  expect(model(WITH_IDS, { eventsPerMessage: 100 }).monthlyUsd).toMatchObject({
    functionRequests: expect.closeTo(10.51),
    pubSub: expect.closeTo(38.24),
  });
});

test("a trickle needs one node and one instance, and each event is a batch of its own", () => {
  // Its claim, its row, the health row, Commit and Finish.
  expect(model(WITH_IDS, { eventsPerSecond: 0.1 })).toMatchObject({
    bigtableNodes: 1,
    ingestInstances: 1,
    eventsPerBatch: 1,
    rowWritesPerEvent: expect.closeTo(5),
  });
});

test("nodes are enough to hold the log, however idle they are", () => {
  // 365 days at 10,085 bytes an event are 289.3 TiB, and a node is planned to hold 2.5.
  expect(model(`${WITH_IDS}\nkeep: { events: 365d }`, { eventBytes: 10_000 }).bigtableNodes).toBe(116);
});

test("each way of saving saves", () => {
  const traffic = { eventsPerSecond: 50_000, eventsPerMessage: 100, keys: 1e6 };
  const cost = (file: string, change = {}) => model(file, { ...traffic, ...change }).monthlyUsd.total;
  expect(cost(WITH_IDS)).toBeLessThan(cost(WITH_IDS, { eventsPerMessage: 1 }));
  for (const cheaper of [
    cost(WITH_IDS, { keys: 100 }),
    cost(`${CLICKS}events: { id: id, log: false }`),
    cost(CLICKS),
    cost(`${CLICKS}delivery: at-least-once`),
  ]) {
    expect(cheaper).toBeLessThan(cost(WITH_IDS));
  }
});

test.each(["", CLICKS, WITH_IDS, "delivery: at-least-once"])("%j is finite and keeps up, at every extreme", (file) => {
  for (const eventsPerSecond of [0.001, 100, 1e6, 1e12]) {
    for (const [eventsPerMessage, eventBytes] of [
      [1, 1],
      [1, 1e7],
      [501, 200],
      [1e7, 1],
    ]) {
      for (const keys of [1, 1.5, 1e12]) {
        const result = model(file, { eventsPerSecond, eventsPerMessage, eventBytes, keys });
        expect(JSON.stringify(result)).not.toContain("null");
        expect(result.bigtableNodes).toBeGreaterThanOrEqual(1);
        expect((result.cpuMicrosPerEvent * eventsPerSecond) / 1e6).toBeLessThan(result.ingestInstances);
      }
    }
  }
});
