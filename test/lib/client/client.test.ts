import { createClient, isProblem } from "../../../lib/client";
import { mockFunction, problemReply } from "../../support/mock-function";

const ALLOWED = { body: { allowed: true, checks: [] } };
const CHECK = { limit: "api", key: { api_key: "k" } };

test("a query's text stays text, and null stays apart from it", async () => {
  const { url, requests } = await mockFunction({ body: { rows: [], novelty: 1 } });
  const key = { a: "x&top=1 +é", b: null, c: "null", d: "", e: 0 };
  const answer = await createClient({ url }).query("a/b?", { window: "day", last: "7d", by: ["f", "g"], p: 0, key });
  expect(answer).toEqual({ rows: [], novelty: 1 });
  expect(requests[0].url).toBe(
    "/v1/metrics/a%2Fb%3F?window=day&last=7d&by=f&by=g&p=0&key.a=x%26top%3D1+%2B%C3%A9&null=b&key.c=null&key.d=&key.e=0",
  );
});

test("each call goes to its own function", async () => {
  const results = [{ metric: "m", rows: [] }, problemReply(404, "No such metric.").body];
  const query = await mockFunction({ body: { items: [] } }, { body: { result: {} } }, { body: { results } });
  const limit = await mockFunction(ALLOWED);
  const client = createClient({ url: { query: query.url, limit: limit.url } });
  await client.list("played", { user: 7 });
  await client.job("top");
  expect((await client.batch([{ metric: "m" }, { metric: "n" }])).results.map(isProblem)).toEqual([false, true]);
  await client.check([CHECK]);
  expect(query.requests.map(({ method, url, body }) => `${method} ${url} ${body}`)).toEqual([
    "GET /v1/lists/played?key.user=7 ",
    "GET /v1/jobs/top ",
    'POST /v1/batch {"queries":[{"metric":"m"},{"metric":"n"}]}',
  ]);
  expect(limit.requests).toMatchObject([
    { url: "/v1/limits/check", body: '{"checks":[{"limit":"api","key":{"api_key":"k"}}]}' },
  ]);
});

test("a missing URL is named", async () => {
  const { url } = await mockFunction(ALLOWED);
  await expect(createClient({ url: { query: url } }).check([CHECK])).rejects.toThrow("url.limit");
  expect(() => createClient({ url: undefined })).toThrow("There is no URL");
});

test.each([undefined, NaN, {}])("a key of %p is refused, where it would select someone else's", async (user) => {
  const { url, requests } = await mockFunction(ALLOWED);
  const client = createClient({ url });
  const key = { user };
  await expect(client.query("m", { key })).rejects.toThrow("key.user is");
  await expect(client.list("l", key)).rejects.toThrow("key.user is");
  await expect(client.batch([{ metric: "m", keys: [key] }])).rejects.toThrow("key.user is");
  await expect(client.check([{ limit: "api", key }])).rejects.toThrow("key.user is");
  expect(requests).toEqual([]);
});

test("a denial is a value, and is not retried", async () => {
  const headers = { "retry-after": "1", ratelimit: '"api";r=0;t=1' };
  const { url, requests } = await mockFunction({ status: 429, headers, body: { allowed: false, checks: [] } });
  expect(await createClient({ url }).check([CHECK], { retry: true })).toEqual({ allowed: false, checks: [], headers });
  expect(requests).toHaveLength(1);
});

test("a check with no id is sent once, since its lost reply may have spent", async () => {
  const { url, requests } = await mockFunction("drop", ALLOWED);
  await expect(createClient({ url }).check([CHECK])).rejects.toMatchObject({ code: "unreachable" });
  expect(requests).toHaveLength(1);
});

test.each([
  ["the caller's id", 1, { requestId: "order-1" }, "order-1"],
  ["a made-up id", 1, { retry: true }, expect.stringMatching(/^[\da-f-]{36}$/)],
  ["no id when it only peeks", 0, { retry: true }, undefined],
])("a check is retried with %s", async (_, cost, options, requestId) => {
  const { url, requests } = await mockFunction("drop", ALLOWED);
  const decision = await createClient({ url, timeoutMs: 60_000 }).check([{ ...CHECK, cost }], options);
  expect(decision.allowed).toBe(true);
  expect(JSON.parse(requests[0].body).requestId).toEqual(requestId);
  expect(requests[1].body).toBe(requests[0].body);
});
