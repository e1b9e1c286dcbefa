/** The four ways in which Bigtable combines the inputs of a cell. */
export const AGGREGATORS = ["sum", "min", "max", "hll"] as const;
export type Aggregator = (typeof AGGREGATORS)[number];

export const COMBINE = {
  sum: (a: bigint, b: bigint) => a + b,
  min: (a: bigint, b: bigint) => (a < b ? a : b),
  max: (a: bigint, b: bigint) => (a > b ? a : b),
};
