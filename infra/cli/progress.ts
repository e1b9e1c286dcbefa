import { Presets, SingleBar } from "cli-progress";
import type { CliContext } from "./context";

export interface Progress {
  advance(amount: number): void;
  /** Erases the bar. Call it before printing anything else, and in a `finally`. */
  stop(): void;
}

interface ProgressOptions {
  label: string;
  /** Absent: a running count, without a bar. */
  total?: number;
  /** A plural, such as `events`. `bytes` are shown in MB. */
  unit: string;
}

/** Shows nothing unless `stderr` is a terminal, so that logs and pipes stay plain. */
export function startProgress(stderr: CliContext["stderr"], { label, total, unit }: ProgressOptions): Progress {
  if (stderr.isTTY !== true) return { advance: () => undefined, stop: () => undefined };
  const show = (amount: number) => (unit === "bytes" ? (amount / 1e6).toFixed(1) : amount.toLocaleString("en"));
  const shownUnit = unit === "bytes" ? "MB" : unit;
  const format =
    total === undefined
      ? `{label} {done} ${shownUnit}`
      : `{label} {bar} {percentage}%  {done} of ${show(total)} ${shownUnit}, {eta_formatted} left`;
  // With `linewrap`, long lines are cut instead of the terminal's wrapping being turned off, which Ctrl-C would leave off.
  const bar = new SingleBar(
    { stream: stderr, format, barsize: 24, clearOnComplete: true, linewrap: true, etaBuffer: 1000 },
    Presets.shades_classic,
  );
  let done = 0;
  bar.start(total ?? Number.MAX_SAFE_INTEGER, 0, { label, done: show(0) });
  return {
    advance(amount) {
      done += amount;
      bar.update(done, { done: show(done) });
    },
    stop: () => bar.stop(),
  };
}
