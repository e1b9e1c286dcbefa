// Finds where a metric's newest data is, so that the page opens on a chart even if every event is years old.
import { ALL_TIME, type MetricSource, type TimeRange } from "../metrics/source";
import { keyMatcher, leadingValues } from "../query/keys";
import type { Selector } from "../query/question";
import type { StoreAccess } from "../store/retry";
import type { Calendar } from "../windows/calendar";
import type { CalendarWindow } from "../windows/window";
import type { Latest } from "./api";

export interface Search {
  source: MetricSource;
  selectors: Selector[];
  /** Those to choose from, the longest first. */
  windows: CalendarWindow[];
}

/** The starts of the first and last windows that hold anything. */
interface Span {
  firstMs: number;
  lastMs: number;
}

const WINDOWS_SHOWN: Record<CalendarWindow, number> = { minute: 60, hour: 168, day: 30, week: 26, month: 24 };
/** Data that spreads over fewer windows than this is better seen in shorter ones. */
const ENOUGH_WINDOWS = 12;
/** The search only proposes a range, so it may stop early. The query that follows reads that range whole. */
const SEARCH_BUDGET_BYTES = 4 * 1024 * 1024;

/** Null if the metric holds nothing for these keys. */
export async function findLatest(access: StoreAccess, calendar: Calendar, search: Search): Promise<Latest | null> {
  const nowMs = access.clock.nowMs();
  let latest: Latest | null = null;
  for (const window of search.windows) {
    const keptFromMs = calendar.startMs(window, Math.max(0, nowMs - search.source.keepMs(window)));
    const shownFromMs = (timeMs: number) =>
      Math.max(keptFromMs, calendar.startBeforeMs(window, timeMs, WINDOWS_SHOWN[window] - 1));
    const recent = { fromMs: shownFromMs(nowMs), toMs: calendar.endMs(window, nowMs) };
    const recentSpan = await spanOf(access, search, window, recent);
    const span = recentSpan ?? (await spanOf(access, search, window, { fromMs: keptFromMs, toMs: ALL_TIME.toMs }));
    if (span === undefined) continue;

    if (recentSpan === undefined) {
      const fromMs = Math.max(span.firstMs, shownFromMs(span.lastMs));
      latest = { window, from: calendar.format(fromMs), to: calendar.format(calendar.endMs(window, span.lastMs)) };
    } else {
      latest = { window, last: String(countWindows(calendar, window, recent)) };
    }
    if (span.firstMs <= calendar.startBeforeMs(window, span.lastMs, ENOUGH_WINDOWS - 1)) break;
  }
  return latest;
}

async function spanOf(access: StoreAccess, { source, selectors }: Search, window: CalendarWindow, range: TimeRange) {
  const isSelected = keyMatcher(source.by, selectors);
  const prefixes = selectors.map((selector) => leadingValues(source.by, selector));
  const span: Span = { firstMs: Infinity, lastMs: -Infinity };
  let scannedBytes = 0;
  for await (const { points, bytes } of source.scan(access, { window, range, prefixes })) {
    for (const { values, startMs } of points) {
      if (startMs === null || !isSelected(values)) continue;
      span.firstMs = Math.min(span.firstMs, startMs);
      span.lastMs = Math.max(span.lastMs, startMs);
    }
    if ((scannedBytes += bytes) > SEARCH_BUDGET_BYTES) break;
  }
  return span.firstMs === Infinity ? undefined : span;
}

function countWindows(calendar: Calendar, window: CalendarWindow, { fromMs, toMs }: TimeRange): number {
  let count = 0;
  for (let startMs = fromMs; startMs < toMs; startMs = calendar.endMs(window, startMs)) count++;
  return count;
}
