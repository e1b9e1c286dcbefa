// Where an event's cells are. This runs for every metric and window of every event, so it remembers all it can.
import type { Event } from "../events/event";
import { dimensionReader, type DimensionValues } from "../events/fields";
import { DAY_MS } from "../runtime/clock";
import { checkKeyLength, encodeSegments } from "../schema/keys";
import { cellTimeMs, periodOf } from "../schema/metric-rows";
import type { Key } from "../store/store";
import type { Calendar } from "../windows/calendar";
import type { Placement } from "./metric";

/** The window that holds the latest event. The next event is usually in it too. */
export class OpenWindow {
  /** Null for `total`. */
  startMs: number | null = null;
  timestampMs = 0;
  period = "";
  private fromMs = 0;
  private toMs = 0;

  constructor(
    readonly placement: Placement,
    private readonly calendar: Calendar,
  ) {}

  moveTo(timeMs: number): void {
    if (timeMs >= this.fromMs && timeMs < this.toMs) return;
    const { window, shelf } = this.placement;
    // The part of a total goes by the event's own time, and is the same all through a UTC day.
    this.fromMs = window === "total" ? timeMs - (timeMs % DAY_MS) : this.calendar.startMs(window, timeMs);
    this.toMs = window === "total" ? this.fromMs + DAY_MS : this.calendar.endMs(window, timeMs);
    this.startMs = window === "total" ? null : this.fromMs;
    this.timestampMs = cellTimeMs(this.startMs ?? 0);
    this.period = periodOf(shelf, cellTimeMs(this.fromMs));
  }
}

/** The latest event's rows for one `by`. Metrics that share it then read its dimensions and build its keys once. */
export class Locator {
  values: DimensionValues = [];
  private event: Event | undefined;
  private segments = "";
  private period = "";
  private row: Key = "";
  private readonly readDimensions;

  constructor(
    private readonly by: readonly string[],
    nullValues: readonly string[],
  ) {
    this.readDimensions = dimensionReader(by, nullValues);
  }

  moveTo(event: Event): void {
    if (event === this.event) return;
    this.values = this.readDimensions(event.fields);
    this.segments = encodeSegments(this.values);
    this.period = "";
    this.event = event;
  }

  /** Windows in turn get the same string for the same row, so that combining hashes it once. */
  rowOf({ placement, period }: OpenWindow): Key {
    if (period === this.period) return this.row;
    this.row = checkKeyLength(placement.prefix + this.segments + period, this.by);
    this.period = period;
    return this.row;
  }
}
