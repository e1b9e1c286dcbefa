// The expectations are worked out by hand from each example's events.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { bigtally } from "../infra/cli/commands/in-process";
import { brief, jsonLines } from "../infra/local/run/run";
import { CHECKOUT, startDevProcess, startNode } from "../support/dev-process";

const EXAMPLES = join(CHECKOUT, "examples");
const EXPECTED = {
  "ad-impressions": ['spend total "boots" 0.0360', 'spend total "tents" 0.0398', 'reach total "boots" 2'],
  "api-limits": ['tokens_used month 2025-03-01T00:00:00+00:00 "k1" 825000'],
  "media-streams": ['streams total "a1" "t1" 3', 'seconds_played month 2025-03-01T00:00:00-05:00 "a1" 441.250'],
  "model-features": ['mean_amount day 2025-03-03T00:00:00+00:00 "c1" 351.37000000'],
  orders: ['open_value total "DE" 115.50', 'largest_open total "FR" 42.00', "shipped_value total 18.20"],
  "social-views": ['views total "p1" 3', 'viewers total "p1" 2', 'likes total "p1" 1'],
  "weekly-actives": [
    'active_users week 2025-03-03T00:00:00+01:00 "web" 2',
    "sign_ups week 2025-03-10T00:00:00+01:00 1",
  ],
};

function filesOf(name) {
  const [config, events] = readdirSync(join(EXAMPLES, name)).map((file) => join(EXAMPLES, name, file));
  return { config, events };
}

test.each(readdirSync(EXAMPLES).filter((name) => name !== "README.md"))("%s runs without a warning", async (name) => {
  const { config, events } = filesOf(name);
  const { stdout, stderr, exitCode } = await bigtally(["run", "--json", "-c", config, events]);
  expect(jsonLines(stdout).map(brief)).toEqual(expect.arrayContaining(EXPECTED[name]));
  expect(stderr).not.toContain("Warning");
  expect(exitCode).toBe(0);
});

test("media-streams lists plays by their time, not their arrival", async () => {
  const { config, events } = filesOf("media-streams");
  const dev = await startDevProcess(config);
  await bigtally(["publish", events, "--url", dev.url]);
  const { items } = await dev.call("/v1/lists/recently_played?key.user=u1");
  expect(items.map(({ value }) => value)).toEqual(["t1", "t3", "t2", "t1"]);
});

test("the demo serves made-up traffic, counts the event that it suggests, and stops its server", async () => {
  const demo = startNode(["--import", "tsx", "infra/demo/main.ts", "--port", "0", "--bigtable-port", "0"]);
  const [, input, url] = await demo.printed(/echo '(.*)' \|\n.* --url (\S+)\n/);
  await demo.printed(/Today so far: impressions \d+/);
  const read = async (question) => (await (await fetch(`${url}/v1/metrics/${question}`)).json()).totals[0].value;
  expect(Number(await read("impressions?window=total"))).toBeGreaterThan(1000);
  await bigtally(["publish", "-", "--url", url], { input });
  expect(await read("spend?key.campaign=mine")).toBe("0.2500");
  expect(await demo.stop()).toBe(0);
});
