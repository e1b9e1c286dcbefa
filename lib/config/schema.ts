// The shape of the metrics file. It gives the types, the validation and the editors' JSON Schema.
import * as z from "zod";
import { CALENDAR_WINDOWS, WINDOWS } from "../windows/window";
import { DURATION_PATTERN, parseDurationMs } from "./duration";

export const AGGREGATE_NAMES = ["count", "sum", "min", "max", "avg", "distinct", "percentile"] as const;
export type AggregateName = (typeof AGGREGATE_NAMES)[number];

const name = z.string().regex(/^[A-Za-z][A-Za-z0-9_-]{0,62}$/);
const field = z.string().min(1).max(200);
const oneOrMore = <T extends z.ZodType>(item: T) =>
  z.union([item, z.array(item).min(1)]).transform((value) => [value].flat() as z.output<T>[]);
const section = <T extends z.ZodType>(definition: T) => z.record(name, definition).default({});

/** Becomes milliseconds. */
const duration = z
  .string()
  .regex(DURATION_PATTERN)
  .transform((text) => parseDurationMs(text) ?? 0);
/** Becomes milliseconds; `forever` becomes Infinity. */
const retention = z.union([duration, z.literal("forever").transform(() => Infinity)]);
/** Becomes decimal text, so that no number passes through a double. */
const decimal = z.union([z.number(), z.string().regex(/^-?\d+(\.\d+)?$/)]).transform(String);
const decimals = z.int().min(0).max(18);

const value = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const bound = z.union([z.number(), z.string()]);
const comparison = z.strictObject({
  gt: bound.optional(),
  gte: bound.optional(),
  lt: bound.optional(),
  lte: bound.optional(),
  not: z.union([value, z.array(value).min(1)]).optional(),
  exists: z.boolean().optional(),
});
const where = z.record(field, z.union([value, z.array(value).min(1), comparison]));
const by = z.array(field).max(8).default([]);
const revision = z.int().min(0).optional();

const measure = {
  of: field.optional(),
  /** A field, or a number. */
  times: z.union([field, z.number()]).optional(),
  decimals: decimals.optional(),
};

const metric = z.strictObject({
  aggregate: z.enum(AGGREGATE_NAMES),
  ...measure,
  where: where.optional(),
  by,
  windows: z.array(z.enum(WINDOWS)).min(1).default(["total"]),
  alert_at: oneOrMore(decimal).default([]),
  revision,
});

const list = z.strictObject({
  of: field,
  where: where.optional(),
  by,
  length: z.int().min(1).max(1000),
  revision,
});

const limit = z.strictObject({
  max: decimal,
  per: duration.optional(),
  window: z.enum(WINDOWS).optional(),
  algorithm: z.enum(["fixed", "sliding"]).default("fixed"),
  decimals: decimals.optional(),
  by,
  on_outage: z.enum(["allow", "deny"]).default("deny"),
  charge: z.strictObject({ of: measure.of, times: measure.times, where: where.optional() }).optional(),
  revision,
});

const view = z.strictObject({
  record: oneOrMore(field),
  version: field.optional(),
  where: where.optional(),
  deleted_when: where.optional(),
  by,
  window: z.enum(WINDOWS).default("total"),
  metrics: z.record(name, z.strictObject({ aggregate: z.enum(AGGREGATE_NAMES).exclude(["percentile"]), ...measure })),
  revision,
});

const schedule = z.string();
const rollupJob = z.strictObject({
  rollup: name,
  last: duration,
  window: z.enum(CALENDAR_WINDOWS).optional(),
  schedule,
});
const leaderboardJob = z.strictObject({
  leaderboard: name,
  by: z.array(field).min(1).optional(),
  window: z.enum(WINDOWS),
  top: z.int().min(1).max(1000).default(100),
  schedule,
});
const reportJob = z.strictObject({ report: oneOrMore(name), window: z.enum(CALENDAR_WINDOWS), schedule });

export const configSchema = z.strictObject({
  timezone: z.string().default("UTC"),
  week_starts: z.enum(["monday", "sunday"]).default("monday"),
  delivery: z.enum(["exactly-once", "at-least-once"]).default("exactly-once"),
  keep: z
    .strictObject({
      minute: retention.prefault("7d"),
      hour: retention.prefault("forever"),
      day: retention.prefault("forever"),
      week: retention.prefault("forever"),
      month: retention.prefault("forever"),
      events: duration.prefault("32d"),
    })
    .prefault({}),
  events: z
    .strictObject({
      id: oneOrMore(field).optional(),
      time: z
        .union([field, z.strictObject({ field, format: z.string().min(1).optional() })])
        .transform((time): { field: string; format?: string } => (typeof time === "string" ? { field: time } : time))
        .optional(),
      null_values: z.array(z.union([z.string(), z.number()]).transform(String)).default([]),
      log: z.boolean().default(true),
    })
    .prefault({}),
  metrics: section(metric),
  lists: section(list),
  limits: section(limit),
  views: section(view),
  jobs: section(z.union([rollupJob, leaderboardJob, reportJob])),
});

/** A checked metrics file. Durations are in milliseconds. */
export type Config = z.output<typeof configSchema>;
export type Where = z.output<typeof where>;
export type MetricConfig = z.output<typeof metric>;
export type ListConfig = z.output<typeof list>;
export type LimitConfig = z.output<typeof limit>;
export type ViewConfig = z.output<typeof view>;
export type RollupJobConfig = z.output<typeof rollupJob>;
export type LeaderboardJobConfig = z.output<typeof leaderboardJob>;
export type ReportJobConfig = z.output<typeof reportJob>;
