import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { runCli } from "../../../../infra/cli/program";
import { mockFunction, problemReply } from "../../../support/mock-function";

const DAY = { start: "2026-03-01T00:00:00Z", end: "2026-03-02T00:00:00Z", closed: true };
const totals = [
  { by: { country: "FR" }, value: "-1200.50" },
  { by: { country: null }, value: "3.00" },
];
const rows = totals.map((total) => ({ ...DAY, ...total }));
const ANSWER = { metric: "revenue", window: "day", from: DAY.start, to: DAY.end, approximate: false, rows, totals };

async function query(reply, args = "", environment = {}) {
  const { url, requests } = await mockFunction(reply);
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  let exitCode = 0;
  await runCli(["query", "revenue", ...args.split(" ").filter(Boolean)], {
    stdin,
    stdout,
    stderr,
    environment: { BIGTALLY_URL: url, ...environment },
    packageRoot: "",
    setExitCode: (code) => (exitCode = code),
  });
  return { stdout: await text(stdout.end()), stderr: await text(stderr.end()), exitCode, requests };
}

test("prints the windows, then the totals", async () => {
  expect((await query({ body: ANSWER }, "--by country")).stdout).toBe(
    `revenue by day from 2026-03-01T00:00:00Z until 2026-03-02T00:00:00Z

start                 country     value  window
--------------------  -------  --------  ------
2026-03-01T00:00:00Z  FR       -1200.50  closed
2026-03-01T00:00:00Z  (null)       3.00  closed

country     total
-------  --------
FR       -1200.50
(null)       3.00
`,
  );
});

test("says when there is nothing, and when values are estimates or incomplete", async () => {
  const body = { ...ANSWER, rows: [], totals: [{ by: {}, value: "0" }], approximate: true, completeFrom: DAY.end };
  const { stdout, stderr } = await query({ body });
  expect(stdout).toContain("No events were counted here.\n\ntotal\n-----\n    0\n");
  expect(stderr).toMatch(/estimates.*complete from 2026-03-02T00:00:00Z/s);
});

test("sends every option, and --json prints the answer untouched", async () => {
  const args =
    "--window day --from a --to b --last 7d --by x --by y --top 5 -p 95 --key __proto__=a=b --key e= --null n";
  const { stdout, requests } = await query({ body: '{ "rows": [] }' }, `${args} --json`, { BIGTALLY_TOKEN: "t" });
  expect(stdout).toBe('{ "rows": [] }\n');
  expect(requests[0].headers.authorization).toBe("Bearer t");
  expect(requests[0].url).toBe(
    "/v1/metrics/revenue?window=day&from=a&to=b&last=7d&by=x&by=y&top=5&p=95&key.__proto__=a%3Db&key.e=&null=n",
  );
});

test("a repeated dimension selects any of its values, as in the route", async () => {
  const { requests } = await query({ body: ANSWER }, "--key a=1 --null a --key a=2");
  expect(requests[0].url).toBe("/v1/metrics/revenue?key.a=1&key.a=2&null=a");
});

test.each([
  ["--by a,b", { a: "x", b: "y" }, "a,b,value\nx,y,1\n"],
  ["--by a --by b,a", { a: "x", b: "y" }, "a,b,value\nx,y,1\n"],
  ["--by a,b", { "a,b": "x" }, '"a,b",value\nx,1\n'],
])("%s shows the dimensions of %j", async (args, by, csv) => {
  const body = { ...ANSWER, totals: [{ by, value: "1" }] };
  expect((await query({ body }, `${args} --csv --totals`)).stdout).toBe(csv);
});

test("--csv prints a line for each window and key", async () => {
  expect((await query({ body: ANSWER }, "--csv --by country")).stdout).toBe(
    `start,end,closed,country,value
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,true,FR,-1200.50
2026-03-01T00:00:00Z,2026-03-02T00:00:00Z,true,,3.00
`,
  );
});

test.each([
  ["=1+1", "'=1+1"],
  ["-1+1", "'-1+1"],
  ["+1", "'+1"],
  ["@SUM(A1)", "'@SUM(A1)"],
  [" =1", "' =1"],
  ["\t1", `"'\t1"`],
  ["＝1", "'＝1"],
  ["a;=1", '"a;=1"'],
  ['a,"b"', '"a,""b"""'],
  ["-5", "-5"],
  ["", '""'],
])("--csv writes %j as %s", async (country, cell) => {
  const body = { ...ANSWER, totals: [{ by: { country }, value: "-0.5" }] };
  expect((await query({ body }, "--csv --totals --by country")).stdout).toBe(`country,value\n${cell},-0.5\n`);
});

test.each([
  ["drop", "", /Could not reach http:.*\n.*bigtally dev/],
  [problemReply(400, "Use \x1b[2Jday."), "", /^bigtally: Use \\u001b\[2Jday\.\n$/],
  [{ status: 401, body: "<html>" }, "", /HTTP 401.*\n.*gcloud auth login/],
  [{ status: 403, body: "<html>" }, "", /HTTP 403.*\n.*roles\/run.invoker/],
  [{ body: "<html>" }, "", /not bigtally's answer/],
  ["drop", "--url nonsense", /must start with http/],
  ["drop", "--key country", /not DIM=VALUE/],
  ["drop", "--json --csv", /cannot be used with/],
])("explains %j %s, and exits 2", async (reply, args, message) => {
  expect(await query(reply, args)).toMatchObject({ stdout: "", stderr: expect.stringMatching(message), exitCode: 2 });
});
