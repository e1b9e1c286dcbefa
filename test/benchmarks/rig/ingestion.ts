import { bigtally, rival, startProbed, type Program } from "./functions";
import { applyLoad } from "./load";
import { checkTotals, startBigtable, startValkey } from "./stores";
import { expectedTotals, metricsFile, type PushMessage } from "./workloads";

export interface Contender {
  title: string;
  program: Program;
  store: "bigtable" | "valkey" | "none";
  /** It takes seconds over a large message, so it warms up on one at a time. */
  callsPerEvent?: boolean;
}

const ours = (title, options): Contender => ({
  title,
  program: bigtally("ingest", metricsFile(options)),
  store: "bigtable",
});
const perEvent = (title, name): Contender => ({ title, program: rival(name), store: "bigtable", callsPerEvent: true });

export const CONTENDERS = {
  ids: ours("bigtally, with ids", {}),
  noIds: ours("bigtally, without ids", { hasIds: false }),
  atLeastOnce: ours("bigtally, at least once", { delivery: "at-least-once" }),
  direct: perEvent("Direct", "direct"),
  tuned: perEvent("Direct, tuned", "direct-tuned"),
  marker: perEvent("Marker", "marker"),
  valkey: { title: "Valkey", program: rival("valkey"), store: "valkey" },
  floor: { title: "Floor", program: rival("floor"), store: "none" },
} satisfies Record<string, Contender>;

export const pushes = (messages: PushMessage[]) => messages.map(({ body }) => ({ path: "/ingest", body }));

/** Sends the first of `messages` to a new function over a new store, and fails unless every total is then right. */
export async function measureIngest(
  contender: Contender,
  messages: PushMessage[],
  { inFlight, durationMs, delayMs = undefined },
) {
  await using store = await (contender.store === "valkey" ? startValkey() : startBigtable({ delayMs }));
  await using running = await startProbed(contender.program, store.environment);
  const eventsPerMessage = messages[0].events.length;
  const sideInFlight = contender.callsPerEvent && eventsPerMessage > 1 ? 1 : inFlight;

  // Each phase has a share of the messages, so that a fast contender cannot use them all in warming up.
  let sentCount = 0;
  function* upTo(share: number) {
    while (sentCount < share * messages.length) yield* pushes([messages[sentCount++]]);
  }
  await applyLoad(running.url, { calls: upTo(0.3), inFlight: sideInFlight, durationMs: durationMs / 2 });
  const { cpuMicros, perSecond, ...others } = await running.measure({ calls: upTo(0.9), inFlight, durationMs });
  const counts = await running.count({ calls: upTo(1), inFlight: sideInFlight, durationMs: durationMs / 5 });

  if (contender.store !== "none") {
    checkTotals(contender.title, await store.readTotals(), expectedTotals(messages.slice(0, sentCount)));
  }
  return {
    ...others,
    cpuMicros: cpuMicros / eventsPerMessage,
    perSecond: perSecond * eventsPerMessage,
    calls: counts.calls / eventsPerMessage,
    mutations: counts.mutations / eventsPerMessage,
  };
}
