import fc from "fast-check";
import { Batcher } from "../../../lib/client/batcher";

const LIMITS = { maxEvents: 3, maxBytes: 20, maxDelayMs: 50, maxBacklogBytes: 10_000 };

function heldBatcher(limits = {}) {
  const sends: { text: string; accept: () => void }[] = [];
  const send = ({ data }) => new Promise<void>((accept) => sends.push({ text: String(data), accept }));
  return { sends, batcher: new Batcher({ ...LIMITS, ...limits }, send) };
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test("every line leaves once, in order, in messages within the limits", () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.integer({ min: 1, max: 25 }), { maxLength: 80, size: "max" }), async (sizes) => {
      const messages: { id: string; data: Buffer }[] = [];
      const batcher = new Batcher(LIMITS, async (message) => void messages.push(message));
      const lines = sizes.map((size, index) => `${String(index).padEnd(size, "x")}\n`);
      for (const line of lines) batcher.add(line);
      await batcher.drain();
      expect(messages.map(({ data }) => data).join("")).toBe(lines.join(""));
      expect(new Set(messages.map(({ id }) => id)).size).toBe(messages.length);
      for (const { data } of messages) {
        expect(String(data).split("\n").length - 1).toBeLessThanOrEqual(data.length > 20 ? 1 : 3);
      }
      expect(jest.getTimerCount()).toBe(0);
    }),
    { seed: 1, numRuns: 50 },
  ));

test("the delay runs from a message's first line, which resolves only on acceptance", async () => {
  const { sends, batcher } = heldBatcher();
  const onAccepted = jest.fn();
  batcher.add("a").then(onAccepted);
  await jest.advanceTimersByTimeAsync(49);
  batcher.add("b");
  expect(sends).toEqual([]);
  await jest.advanceTimersByTimeAsync(1);
  expect(sends).toMatchObject([{ text: "ab" }]);
  expect(onAccepted).not.toHaveBeenCalled();
  sends[0].accept();
  await jest.advanceTimersByTimeAsync(0);
  expect(onAccepted).toHaveBeenCalled();
});

test("a slow service holds 16 sends, then fills the backlog, which frees as it accepts", async () => {
  const { sends, batcher } = heldBatcher({ maxEvents: 1, maxBacklogBytes: 36 });
  const add = () => batcher.add("é");
  const [first] = Array.from({ length: 18 }, add);
  expect(sends).toHaveLength(16);
  expect(add).toThrow("36 bytes of events are not yet accepted");
  sends[0].accept();
  await first;
  expect(sends).toHaveLength(17);
  expect(add).not.toThrow();
});
