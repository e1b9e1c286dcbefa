// Recomputes cells from the log while events go on arriving. A pass reads, in this order:
//   1. every lane: a batch that is applied by now is certainly in the cells;
//   2. the cells;
//   3. every lane again: a batch that is not committed by now is certainly not in them;
//   4. the log. A batch between the two may or may not be in a cell, which then only has to lie within bounds.
import type { Config } from "../config/schema";
import { BadEvent } from "../events/event";
import { parseRecord } from "../ingest/log-record";
import { placementOf } from "../metrics/metric";
import { groupBy } from "../runtime/maps";
import { inParallel } from "../runtime/parallel";
import { dimensionsOf, seriesColumns, tallyCell } from "../schema/metric-rows";
import { METRICS } from "../schema/tables";
import { chain, interleave, prefixRange, toMicros } from "../store/cells";
import { scanPages } from "../store/read";
import type { StoreAccess } from "../store/retry";
import type { Write } from "../writes/write";
import { CellTable, type Share } from "./cell-table";
import { Check } from "./check";
import { EventLog, type LoggedUnit } from "./event-log";
import { isCommitted, LaneSnapshot } from "./lanes";
import { markColumns, markedCellMs, markedUnits } from "./marks";
import { Notes } from "./notes";
import type { Pace } from "./pace";
import { checkRecords, type Version } from "./record-check";
import { Replay } from "./replay";
import type { Target } from "./subject";

/** About 200,000 numbers. More take more passes over the log. */
const BUDGET_BYTES = 256 * 1024 * 1024;
const PARALLEL_TARGETS = 4;

export async function verify(
  access: StoreAccess,
  config: Config,
  targets: Target[],
  { pace, budgetBytes = BUDGET_BYTES }: { pace: Pace; budgetBytes?: number },
): Promise<Check[]> {
  const checks = targets.map((target) => new Check(target));
  const shares: Share[] = [{ index: 0, count: 1 }];
  for (let share; (share = shares.pop()) !== undefined;) {
    const cells = new CellTable(share, budgetBytes);
    // A view's records are checked as the log goes by, so once is enough.
    const due = share.count === 1 ? checks : checks.filter(({ target }) => target.metric !== undefined);
    await new Pass(access, config, due, cells, pace).run();
    shares.push(...cells.sharesGivenAway);
  }
  return checks;
}

class Pass {
  private readonly replay: Replay;
  private lastUnloggedMs = -Infinity;

  constructor(
    private readonly access: StoreAccess,
    private readonly config: Config,
    private readonly checks: Check[],
    private readonly cells: CellTable,
    private readonly pace: Pace,
  ) {
    this.replay = new Replay(config);
  }

  async run(): Promise<void> {
    const { access, config, checks } = this;
    const notes = await Notes.read(access);
    const log = await EventLog.open(access, config.keep.events);
    const cover = (arrivedMs: number | null) =>
      checks.forEach((check) => check.cover(arrivedMs, config, this.replay.calendar));
    cover(log.coveredFromMs(notes.firstIngestMs));
    await inParallel([...checks.entries()], PARALLEL_TARGETS, ([place, check]) => this.readCells(check, place));
    const lanesAfter = await LaneSnapshot.ofAll(access);
    const backfilledMs = checks.map(({ target }) => notes.backfill(target.id)?.throughMs ?? -Infinity);
    await log.scan(this.pace, (units) => {
      const committed = units.filter(({ claim }) => isCommitted(lanesAfter.verdict(claim)));
      return checkRecords(access, this.expect(committed, log.lanes, backfilledMs));
    });
    cover(log.coveredFromMs(notes.firstIngestMs));
    if (this.lastUnloggedMs !== -Infinity) cover(this.lastUnloggedMs + 1);
    // Read again, since an archive's note is written before its events.
    this.compare(await Notes.read(access));
  }

  /** A migrated total's mark is read with its cell, from the same row, so the two agree even while `migrate` runs. */
  private async readCells({ target, coveredFromMs }: Check, place: number): Promise<void> {
    const { metric, window } = target;
    if (metric === undefined || coveredFromMs === Infinity) return;
    const { family, prefix } = placementOf(metric, window);
    const fromMicros = toMicros(Math.max(0, coveredFromMs));
    const filter = interleave(
      chain(seriesColumns(family, metric.series), { op: "timestamps", fromMicros }),
      markColumns({ ...target, metric }),
    );
    for await (const rows of scanPages(this.access, { table: METRICS.table, ranges: [prefixRange(prefix)], filter })) {
      await this.pace(rows.length);
      for (const { key, cells } of rows) {
        for (const cell of cells) {
          const isMark = cell.family === METRICS.notes;
          const timestampMs = isMark ? markedCellMs(cell) : cell.timestampMicros / 1000;
          this.cells.update(place, metric.aggregate.aggregator, key, timestampMs, ({ stored, settled }) =>
            isMark ? settled.add("", markedUnits(cell)) : tallyCell(stored, metric.series, cell),
          );
        }
      }
    }
  }

  /** Adds the units to what the cells should hold, and gives what they should have done to views. */
  private expect(units: LoggedUnit[], lanesBefore: LaneSnapshot, backfilledMs: number[]): Version[] {
    const { replay, checks } = this;
    const nowMs = this.access.clock.nowMs();
    const subjects = Array.from(groupBy(checks.entries(), ([, { target }]) => target.name).values(), (entries) => ({
      entries,
      targets: entries.map(([, { target }]) => target),
    }));
    const versions: Version[] = [];
    for (const { claim, targets: counted } of units) {
      if (claim.record.length === 0) this.lastUnloggedMs = Math.max(this.lastUnloggedMs, claim.bornMs);
      const isSettled = lanesBefore.verdict(claim) === "applied";
      for (const { text, origin } of parseRecord(claim.record) ?? []) {
        const event = replay.parse(text, origin, claim.bornMs);
        if (event instanceof BadEvent) continue;
        for (const { entries, targets } of subjects) {
          const writes = replay.writesOf(targets, event, nowMs);
          if (writes instanceof BadEvent) continue;
          for (const [at, [place, check]] of entries.entries()) {
            const isDue = counted.has(check.target.id) || claim.bornMs < (backfilledMs[place] ?? 0);
            for (const write of writes[at] ?? []) {
              if (!isDue) check.excuse("not-backfilled", write.kind === "cell" ? write.timestampMs : 0);
              else if (write.kind !== "replace") this.expectCell(place, check, write, isSettled);
              else if (isSettled) versions.push({ check, eventId: event.id, write });
            }
          }
        }
      }
    }
    return versions;
  }

  private expectCell(place: number, { target, coveredFromMs }: Check, write: Write, isSettled: boolean): void {
    if (write.kind !== "cell" || write.timestampMs < coveredFromMs) return;
    const part = write.qualifier.slice(target.metric?.series.length);
    this.cells.update(place, write.aggregator, write.row, write.timestampMs, (cell) =>
      isSettled ? cell.settled.add(part, write.input) : cell.addOpen(part, write.input),
    );
  }

  private compare(notes: Notes): void {
    const { replay, checks } = this;
    const nowMs = this.access.clock.nowMs();
    const archives = checks.map(({ target }) => [...notes.archives(target.id).values()]);
    for (const { place, timestampMs, key, expectation } of this.cells.values()) {
      const check = checks[place];
      const metric = check?.target.metric;
      if (check === undefined || metric === undefined || !replay.isKept(check.target, timestampMs, nowMs)) continue;
      if (!check.vouchesFor(timestampMs, archives[place] ?? [], replay.calendar)) continue;
      check.checked++;
      if (expectation.isInFlux) check.inFlux++;
      if (expectation.holds) continue;
      const { window } = check.target;
      check.differ({
        startMs: window === "total" ? null : replay.calendar.startMs(window, timestampMs),
        values: dimensionsOf(key, placementOf(metric, window).prefix),
        ...expectation.describe(metric),
      });
    }
  }
}
