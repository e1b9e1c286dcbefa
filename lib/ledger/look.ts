// Step 2. Of two batches that claim one unit, at least one sees the other, since each writes before it reads.
import { getOrAdd, groupBy } from "../runtime/maps";
import { inParallel } from "../runtime/parallel";
import { EVENTS } from "../schema/tables";
import { chain, STRIP_VALUES } from "../store/cells";
import { readKeys } from "../store/read";
import { StoreError, type Key } from "../store/store";
import type { Refusals } from "../writes/refusals";
import type { Services } from "../writes/services";
import { completeBatch } from "./apply";
import { claimName, standingClaims, unexpiredClaims, type Attempt } from "./claims";
import type { LaneBook } from "./lane-book";
import { tryAbort, type Verdict } from "./lane-row";

/** How long a younger attempt waits for an older one before taking it for dead. Any value is safe. */
const PATIENCE_MS = 1500;
const FIRST_POLL_MS = 5;
const PARALLEL_RIVALS = 16;

export interface LookContext {
  services: Services;
  lanes: LaneBook;
  keepEventsMs: number;
}

/** Another batch with a standing claim on some of our units. */
interface Rival extends Attempt {
  keys: Key[];
  verdict: Verdict;
}

const isCommitted = ({ verdict }: Rival) => verdict === "pending" || verdict === "applied";

/** Resolves with the keys that another batch has counted, once that batch is applied but for `refusals`. */
export async function look(context: LookContext, own: Attempt, keys: Key[], refusals: Refusals): Promise<Set<Key>> {
  const rivals = await findRivals(context, own, keys);
  await inParallel([...groupBy(rivals, ({ lane }) => lane)], PARALLEL_RIVALS, async ([lane, batches]) => {
    const verdicts = await context.lanes.verdicts(
      lane,
      batches.map(({ number }) => number),
    );
    for (const [index, rival] of batches.entries()) rival.verdict = verdicts[index] ?? "undecided";
  });
  const countedKeys = () => new Set(rivals.filter(isCommitted).flatMap((rival) => rival.keys));

  // A rival for units that are already counted will withdraw, as we shall, so there is nothing to contest.
  const counted = countedKeys();
  const contenders = rivals.filter(
    (rival) => rival.verdict === "undecided" && rival.keys.some((key) => !counted.has(key)),
  );
  const giveUpMs = context.services.clock.nowMs() + PATIENCE_MS;
  await inParallel(contenders, PARALLEL_RIVALS, async (rival) => {
    rival.verdict = await contest(context, rival, isOlder(rival, own) ? giveUpMs : 0);
  });

  // We are about to acknowledge these units, so their writes must be in, whether or not their owner is alive.
  const unapplied = rivals.filter(({ verdict }) => verdict === "pending");
  await inParallel(unapplied, PARALLEL_RIVALS, async (rival) => {
    refusals.include(await completeBatch(context.services, rival));
  });
  return countedKeys();
}

async function findRivals({ services, keepEventsMs }: LookContext, own: Attempt, keys: Key[]): Promise<Rival[]> {
  const filter = chain(unexpiredClaims(own.bornMs, keepEventsMs), STRIP_VALUES);
  const ownName = claimName(own);
  const rows = await readKeys(services, { table: EVENTS.table, keys, filter });
  const ownCount = rows.filter(({ cells }) => cells.some(({ qualifier }) => qualifier === ownName)).length;
  if (ownCount !== keys.length) {
    throw new StoreError("FAILED_PRECONDITION", "A read missed our own write. Use a single-cluster app profile.");
  }
  const rivals = new Map<Key, Rival>();
  for (const row of rows) {
    if (row.cells.length === 1) continue;
    for (const claim of standingClaims(row)) {
      const name = claimName(claim);
      if (name !== ownName)
        getOrAdd(rivals, name, (): Rival => ({ ...claim, keys: [], verdict: "undecided" })).keys.push(row.key);
    }
  }
  return [...rivals.values()];
}

const isOlder = (a: Attempt, b: Attempt) => a.bornMs < b.bornMs || (a.bornMs === b.bornMs && a.lane < b.lane);

/** Waits for the rival until `giveUpMs`, then aborts it. The abort may lose to its commit, so the lane is read again. */
async function contest({ services, lanes }: LookContext, rival: Rival, giveUpMs: number): Promise<Verdict> {
  for (let pollMs = FIRST_POLL_MS; services.clock.nowMs() < giveUpMs; pollMs *= 1.5) {
    await services.clock.sleep(pollMs);
    const verdict = await lanes.verdict(rival);
    if (verdict !== "undecided") return verdict;
  }
  await tryAbort(services, rival);
  const verdict = await lanes.verdict(rival);
  if (verdict === "undecided") throw new StoreError("FAILED_PRECONDITION", "A read missed our own abort.");
  return verdict;
}
