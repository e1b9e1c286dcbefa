// What ingest's work costs in CPU time, in microseconds. docs/planning.md says where the figures come from.

export const CPU_MICROS = {
  /** The framework receives a push and answers it. */
  message: 280,
  /** Parsing an event, and combining its writes with the others'. */
  event: 15,
  /** Writing a unit's claim, and reading it back. */
  claim: 32,
  /** One call to Bigtable. A conditional write, an append and an increment are a call each. */
  call: 285,
  /** One more row in a call that writes or reads many. */
  bulkRow: 25,
};
