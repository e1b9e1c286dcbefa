// What the model takes from Google Cloud and from the Terraform module. docs/planning.md gives the sources.

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const GIB = 1024 * MIB;
export const HOURS_PER_MONTH = 730;

/** List prices in US dollars, with no free tier and no discount. */
export const PRICES = {
  region: "us-central1",
  asOf: "2026-10",
  bigtableNodeHour: 0.65,
  bigtableGibMonth: 0.17,
  functionMillionRequests: 0.4,
  functionCpuSecond: 0.000024,
  functionGibSecond: 0.0000025,
  pubSubTib: 40,
};

/** Pub/Sub bills a smaller request as if it were this large. */
export const MIN_BILLED_MESSAGE_BYTES = 1000;
export const MAX_MESSAGE_BYTES = 10_000_000;

/** One SSD node, with rows of 1 KB. It is planned to hold half of its 5 TiB. */
export const NODE = { writesPerSecond: 14_000, readsPerSecond: 17_000, storedGib: 2560, roundTripMs: 5 };

/** Google publishes no such figure. This one is a third party's measurement. */
export const ROW_CONDITIONAL_WRITES_PER_SECOND = 2000;

/** Nodes and function instances are both planned to run at this share of what they can do. */
export const UTILIZATION = 0.6;

export const MODULE_DEFAULTS = { maxNodes: 5, maxInstances: 20, concurrency: 250, memoryGib: 1 };
