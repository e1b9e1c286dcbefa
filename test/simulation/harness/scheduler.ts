export const START_MS = Date.parse("2026-04-15T12:00:00Z");

/** The most that any schedule needs is a few thousand. */
const MAX_STEPS = 200_000;

/** Resolves once no promise can make progress: Node runs a tick queued by a microtask only after all the others. */
const settled = () => new Promise((resolve) => process.nextTick(resolve));

/** Virtual time. One thing happens at a time, and all that it wakes runs before the next. */
export class Scheduler {
  private timeMs = START_MS;
  /** Soonest last. */
  private readonly agenda: { atMs: number; action: () => void }[] = [];
  private failure: { error: unknown } | undefined;

  nowMs = (): number => this.timeMs;

  after(delayMs: number, action: () => void): void {
    const atMs = this.timeMs + Math.ceil(delayMs);
    let index = this.agenda.length;
    while (index > 0 && this.agenda[index - 1].atMs <= atMs) index--;
    this.agenda.splice(index, 0, { atMs, action });
  }

  /** Ends the schedule from inside a promise that nobody awaits. */
  fail = (error: unknown): void => void (this.failure ??= { error });

  async runUntilIdle(): Promise<void> {
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      await settled();
      if (this.failure) throw this.failure.error;
      const next = this.agenda.pop();
      if (next === undefined) return;
      this.timeMs = next.atMs;
      next.action();
    }
    throw new Error(`Stuck: still busy after ${MAX_STEPS} steps`);
  }
}
