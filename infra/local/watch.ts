import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

const POLL_MS = 150;

/** Differs after any save. */
export function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return "unreadable";
  }
}

/**
 * Yields after each save since `stamp`, once the file has stood still, for an editor may empty or remove it first. It
 * polls the path: `fs.watch` loses a file that is saved by rename or behind a link, and hears nothing on some mounts.
 */
export async function* saves(path: string, stamp: string, signal: AbortSignal): AsyncGenerator<void> {
  let [reported, previous] = [stamp, stamp];
  while (await setTimeout(POLL_MS, true, { signal }).catch(() => false)) {
    const current = stampOf(path);
    if (current === previous && current !== reported) {
      reported = current;
      yield;
    }
    previous = current;
  }
}
