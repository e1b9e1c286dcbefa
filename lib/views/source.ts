import { Tally } from "../aggregates/tally";
import type { Config } from "../config/schema";
import { Problem } from "../http/problem";
import { intoReads } from "../metrics/ranges";
import type { MetricSource, Point, PointPage, Selection } from "../metrics/source";
import { MAX_ROW_KEY_BYTES } from "../store/limits";
import { rowBytes, scanPages } from "../store/read";
import type { StoreAccess } from "../store/retry";
import { StoreError, type Row } from "../store/store";
import { groupPrefix, groupRange, parseGroupKey } from "./group-key";
import { metricReader, type MetricReader } from "./readers";
import { compileViews, type View } from "./view";

const BUILDING_RETRY_SECONDS = 30;

/** Every view's metrics, read from its materialized views. */
export function viewSources(config: Config): MetricSource[] {
  return compileViews(config).flatMap((view) =>
    Object.entries(view.definition.metrics).map(([name, metric]): MetricSource => {
      const reader = metricReader(view, name, metric);
      return {
        name,
        aggregate: reader.aggregate,
        by: view.definition.by,
        decimals: metric.decimals ?? 0,
        windows: [view.definition.window],
        keepMs: () => Infinity,
        targetId: () => view.targetId,
        async *scan(access, selection) {
          try {
            yield* scanGroups(access, view, reader, selection);
          } catch (error) {
            throw error instanceof StoreError && error.code === "FAILED_PRECONDITION" ? stillBuilding(view) : error;
          }
        },
      };
    }),
  );
}

async function* scanGroups(
  access: StoreAccess,
  { definition: { by } }: View,
  reader: MetricReader,
  { range, prefixes, after }: Selection,
): AsyncGenerator<PointPage> {
  const isInRange = ({ startMs }: Point) =>
    range === undefined || startMs === null || (startMs >= range.fromMs && startMs < range.toMs);
  // A longer key was never stored, and Bigtable would refuse to look for it.
  const ranges = prefixes
    .map((values) => groupRange(values, by.length, range))
    .filter(({ from }) => from.length <= MAX_ROW_KEY_BYTES);
  for (const read of intoReads(ranges, after && groupPrefix(after))) {
    const request = { table: reader.materializedView, isView: true, ranges: read, filter: reader.filter };
    for await (const rows of scanPages(access, request)) {
      const points = pointsOf(rows, by.length, reader).filter(isInRange);
      yield { points, bytes: rows.reduce((bytes, row) => bytes + rowBytes(row), 0) };
    }
  }
}

function pointsOf(rows: Row[], dimensionCount: number, reader: MetricReader): Point[] {
  return rows.flatMap((row) => {
    const { values, startMs, valueHash } = parseGroupKey(row.key, dimensionCount);
    const tally = new Tally(reader.aggregate.aggregator);
    reader.tallyRow(tally, row, valueHash);
    return tally.parts.size === 0 ? [] : { values, startMs, tally };
  });
}

function stillBuilding({ name }: View): Problem {
  return new Problem(
    503,
    `The view ${name} is still being built, so it has no totals yet. Its events are being stored. Try again in a few minutes.`,
    { "retry-after": String(BUILDING_RETRY_SECONDS) },
  );
}
