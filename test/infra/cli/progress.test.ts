import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { startProgress } from "../../../infra/cli/progress";

afterEach(() => jest.useRealTimers());

function shown(isTTY, options, amount) {
  jest.useFakeTimers();
  const stderr = Object.assign(new PassThrough(), { isTTY, columns: 100 });
  const progress = startProgress(stderr, options);
  progress.advance(amount);
  jest.advanceTimersByTime(1000);
  progress.stop();
  jest.useRealTimers();
  return text(stderr.end());
}

test("draws a bar on a terminal, or a count when the total is unknown", async () => {
  expect(await shown(true, { label: "Sending", total: 4e6, unit: "bytes" }, 1e6)).toMatch(
    /Sending .+ 25% {2}1.0 of 4.0 MB/,
  );
  expect(await shown(true, { label: "Reading", unit: "events" }, 1500)).toContain("Reading 1,500 events");
});

test("writes nothing to a pipe", async () => {
  expect(await shown(false, { label: "Sending", total: 4, unit: "events" }, 1)).toBe("");
});
