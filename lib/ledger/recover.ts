import { SECOND_MS } from "../runtime/clock";
import { APPLY_DEADLINE_MS } from "../schema/lifetimes";
import { LANES } from "../schema/tables";
import { chain, STRIP_VALUES, wholeFamily } from "../store/cells";
import { scanPages } from "../store/read";
import { Refusals } from "../writes/refusals";
import type { Services } from "../writes/services";
import { completeBatch, finishBatch, OverdueBatch } from "./apply";
import { repairCharges } from "./charges";
import { AUDIT, dropPending, laneOf, readLane, readStored, verdictOn } from "./lane-row";
import type { BatchId } from "./stored-batch";

/** A live owner finishes its batch well within this. Not waiting would be safe, but would do its work twice. */
const GRACE_MS = 2 * SECOND_MS;

export interface Recovery {
  /** Committed batches that had been abandoned, and are now applied. */
  appliedBatches: number;
  /** Those that could not be applied: overdue, or with a row that Bigtable refuses. */
  pendingBatches: number;
  /** The age of the oldest abandoned batch found, whether or not it could be applied. 0 if there was none. */
  oldestAgeMs: number;
}

/** Finishes the batches that crashed instances left committed, and audits the charges of retired lanes. */
export async function recover(services: Services): Promise<Recovery> {
  const { batches, auditedLanes } = await findStored(services);
  const recovery: Recovery = { appliedBatches: 0, pendingBatches: 0, oldestAgeMs: 0 };
  if (batches.some(({ committedMs }) => services.clock.nowMs() - committedMs < GRACE_MS)) {
    await services.clock.sleep(GRACE_MS);
  }
  for (const batch of batches) {
    if (verdictOn(await readLane(services, batch.lane), batch.number) !== "pending") {
      await finishBatch(services, batch);
      continue;
    }
    recovery.oldestAgeMs = Math.max(recovery.oldestAgeMs, services.clock.nowMs() - batch.committedMs);
    recovery[(await tryComplete(services, batch)) ? "appliedBatches" : "pendingBatches"]++;
  }
  for (const lane of auditedLanes) await audit(services, lane);

  const message = `Applied ${recovery.appliedBatches} abandoned batches; ${recovery.pendingBatches} remain`;
  services.log({ severity: recovery.pendingBatches > 0 ? "ERROR" : "INFO", event: "recover", message, ...recovery });
  return recovery;
}

async function findStored(services: Services) {
  const batches: (BatchId & { committedMs: number })[] = [];
  const auditedLanes: string[] = [];
  const filter = chain(wholeFamily(LANES.pending), STRIP_VALUES);
  for await (const page of scanPages(services, { table: LANES.table, ranges: [{}], filter })) {
    for (const { key, cells } of page) {
      for (const { qualifier, timestampMicros } of cells) {
        if (qualifier === AUDIT) auditedLanes.push(laneOf(key));
        else batches.push({ lane: laneOf(key), number: Number(qualifier), committedMs: timestampMicros / 1000 });
      }
    }
  }
  return { batches, auditedLanes };
}

async function tryComplete(services: Services, id: BatchId): Promise<boolean> {
  try {
    return (await completeBatch(services, id)).isEmpty;
  } catch (error) {
    if (error instanceof OverdueBatch) return false;
    throw error;
  }
}

/** A call that timed out can land after its charge was repaired, so a retired lane is checked while that can matter. */
async function audit(services: Services, lane: string): Promise<void> {
  const { at } = await readLane(services, lane);
  const batch = await readStored(services, { lane, number: at }, AUDIT);
  if (batch === undefined) return;
  const nowMs = services.clock.nowMs();
  const isOver =
    nowMs > batch.committedMs + APPLY_DEADLINE_MS ||
    batch.writes.charges.every(({ expiresMs }) => expiresMs !== null && expiresMs <= nowMs);
  await (isOver ? dropPending(services, lane, AUDIT) : repairCharges(services, batch, new Refusals(services.log)));
}
