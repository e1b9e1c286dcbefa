import express from "express";
import { createClient, rateLimit } from "../../../lib/client";
import { listenForTest, mockFunction, problemReply } from "../../support/mock-function";

const HEADERS = { ratelimit: '"api";r=4;t=30', "ratelimit-policy": '"api";q=5;w=60' };

async function visit(reply, options = {}) {
  const limit = await mockFunction(reply);
  const outages: string[] = [];
  const app = express()
    .use(
      rateLimit({
        client: createClient({ url: limit.url, timeoutMs: reply === "hang" ? 30 : 60_000 }),
        checks: (request) => [{ limit: "api", key: { api_key: request.get("x-api-key") } }],
        onOutage: "allow",
        onError: ({ code }) => outages.push(code),
        ...options,
      }),
    )
    .get("/", (_, response) => response.send("served"));
  const response = await fetch(await listenForTest(app), { headers: { "x-api-key": "k1" } });
  const headers = Object.fromEntries(response.headers);
  return { status: response.status, headers, body: await response.text(), outages, checks: limit.requests };
}

test("an allowed request is served, with the limit's headers and no others", async () => {
  const result = await visit({ headers: { ...HEADERS, "x-internal": "1" }, body: { allowed: true, checks: [] } });
  expect(result).toMatchObject({ status: 200, body: "served", headers: HEADERS });
  expect(result.headers).not.toHaveProperty("x-internal");
  expect(JSON.parse(result.checks[0].body)).toEqual({ checks: [{ limit: "api", key: { api_key: "k1" } }] });
});

test("a denied request gets a 429 problem and Retry-After", async () => {
  const headers = { ...HEADERS, "retry-after": "30" };
  const result = await visit({ status: 429, headers, body: { allowed: false, checks: [] } });
  expect(result).toMatchObject({ status: 429, headers: { ...headers, "content-type": "application/problem+json" } });
  expect(JSON.parse(result.body)).toMatchObject({ status: 429, title: "Too Many Requests" });
});

test.each([
  ["drop", "unreachable"],
  ["hang", "timeout"],
  [{ status: 429, body: "Rate exceeded." }, "refused"],
])("onOutage decides when the function's reply is %j", async (reply, code) => {
  expect(await visit(reply, { onOutage: "allow" })).toMatchObject({ status: 200, outages: [code] });
  expect(await visit(reply, { onOutage: "deny" })).toMatchObject({ status: 503, outages: [code] });
});

test.each([400, 403])("a %d from the function is the application's error, and never a way past", async (status) => {
  expect(await visit(problemReply(status, "No."))).toMatchObject({ status: 500, outages: [] });
});

test.each([new Error("no plan"), undefined, "route"])("checks that fail with %p serve nothing", async (reason) => {
  expect(await visit("drop", { checks: () => Promise.reject(reason) })).toMatchObject({ status: 500 });
});

test("no checks means no call", async () => {
  expect(await visit("drop", { checks: async () => [] })).toMatchObject({ status: 200, checks: [] });
});

test("onOutage must be chosen", async () => {
  await expect(visit("drop", { onOutage: undefined })).rejects.toThrow('Set onOutage to "allow" or "deny"');
});
