import { createTransport } from "../../../lib/client/transport";
import { mockFunction, problemReply } from "../../support/mock-function";

const OK = { body: { rows: [] } };
const READ = { method: "GET", path: "/v1/metrics/m", isRepeatable: true, answerField: "rows" } as const;

/** Waits take no time, and are recorded. */
function connect(url, options = {}, fraction = 0.5) {
  const waitsMs: number[] = [];
  const clock = {
    nowMs: () => waitsMs.reduce((sum, waitMs) => sum + waitMs, Date.parse("2026-03-01T00:00:00Z")),
    sleep: async (waitMs) => void waitsMs.push(waitMs),
  };
  return {
    waitsMs,
    ...createTransport({ url, clock, random: { fraction: () => fraction, hex: () => "" }, ...options }),
  };
}

test("keeps a URL's path, which is part of the token's audience", async () => {
  const { url, requests } = await mockFunction(OK);
  const token = jest.fn(() => "t0ken");
  await connect(`${url}/bigtally-query/`, { token }).call(READ);
  expect(token.mock.calls).toEqual([[`${url}/bigtally-query`]]);
  expect(requests).toMatchObject([{ url: "/bigtally-query/v1/metrics/m", headers: { authorization: "Bearer t0ken" } }]);
});

test.each([
  [0, [50, 100, 200]],
  [0.75, [125, 250, 500]],
])("backs off with jitter %d through passing failures", async (fraction, waitsMs) => {
  const { url } = await mockFunction("drop", { status: 429, body: "Rate exceeded." }, problemReply(503, "Down."), OK);
  const transport = connect(url, {}, fraction);
  expect((await transport.call(READ)).body).toEqual({ rows: [] });
  expect(transport.waitsMs).toEqual(waitsMs);
});

test.each([
  ["2", 2100],
  ["Sun, 01 Mar 2026 00:00:05 GMT", 5100],
  ["soon", 100],
])("honours Retry-After: %s", async (header, waitMs) => {
  const transport = connect((await mockFunction(problemReply(503, "Busy.", { "retry-after": header }), OK)).url);
  await transport.call(READ);
  expect(transport.waitsMs).toEqual([waitMs]);
});

test.each([
  ["a call that is unsafe to repeat", "drop", false, { code: "unreachable" }, 1],
  ["a refusal", problemReply(400, "Use day."), true, { status: 400, message: "Use day.", problem: { status: 400 } }, 1],
  ["a wait beyond the deadline", problemReply(503, "Busy.", { "retry-after": "60" }), true, { status: 503 }, 1],
  ["a lasting outage", problemReply(503, "Down."), true, { code: "refused", message: "Down." }, 4],
  ["a web page", { body: "<html>" }, true, { code: "bad_answer" }, 1],
  ["another service's JSON", { body: { hello: 1 } }, true, { code: "bad_answer" }, 1],
] as const)("gives up on %s", async (_, reply, isRepeatable, error, attempts) => {
  const { url, requests } = await mockFunction(reply);
  await expect(connect(url).call({ ...READ, isRepeatable })).rejects.toMatchObject(error);
  expect(requests).toHaveLength(attempts);
});

test("follows no redirect", async () => {
  const elsewhere = await mockFunction(OK);
  const { url } = await mockFunction({ status: 307, headers: { location: elsewhere.url }, body: "" });
  await expect(connect(url).call(READ)).rejects.toMatchObject({ code: "bad_answer", status: 307 });
  expect(elsewhere.requests).toEqual([]);
});

test.each([
  ["the function", undefined],
  ["the token", () => new Promise(() => {})],
])("times out when %s hangs", async (_, token) => {
  const { url } = await mockFunction("hang");
  await expect(connect(url, { timeoutMs: 30, token }).call(READ)).rejects.toMatchObject({ code: "timeout" });
});

test.each([
  [() => Promise.reject(new Error("expired")), /Could not get a token.*expired/],
  [() => "Bearer s3cret\n", /^(?!.*s3cret).*without "Bearer"/],
])("sends nothing without a usable token", async (token, message) => {
  const { url, requests } = await mockFunction(OK);
  const error = { code: "credentials", message: expect.stringMatching(message) };
  await expect(connect(url, { token }).call(READ)).rejects.toMatchObject(error);
  expect(requests).toEqual([]);
});

test.each(["", "localhost:8080", "ftp://127.0.0.1", "http://me:pw@127.0.0.1", "http://127.0.0.1/?a=1"])(
  "refuses the URL %j",
  (url) => expect(() => createTransport({ url })).toThrow("must start with http"),
);
