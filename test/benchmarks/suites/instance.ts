// How soon an ingest instance is of use, and how large it grows.
import { MODULE_DEFAULTS } from "../../../infra/plan/cloud";
import { rival, startProbed } from "../rig/functions";
import { CONTENDERS, pushes } from "../rig/ingestion";
import { send } from "../rig/load";
import { atMost, note, show, targets, type Options, type Suite } from "../rig/report";
import { medians } from "../rig/statistics";
import { checkTotals, startBigtable } from "../rig/stores";
import { createMessages, expectedTotals } from "../rig/workloads";

const SHORT_RUN_MESSAGES = 250;

export const instance: Suite = async (options) => targets([await startUp(options), ...(await memory(options))]);

async function startUp({ runCount }: Options) {
  note("Start-up");
  const messages = createMessages({ keys: "hot", eventsPerMessage: 1 }, 1);
  const programs = [CONTENDERS.ids.program, rival("direct-high-level")];
  const [ours, theirs] = await medians(programs, 3 * runCount, async (program) => {
    await using store = await startBigtable();
    const startMs = performance.now();
    await using running = await startProbed(program, store.environment);
    await send(running.url, pushes(messages)[0]);
    const ms = performance.now() - startMs;
    checkTotals("The first event", await store.readTotals(), expectedTotals(messages));
    return { ms };
  });
  const times = `${show(ours.ms)} ms against ${show(theirs.ms)} ms`;
  return atMost(`Start to first acknowledgement, over Direct's high-level client (${times})`, ours.ms / theirs.ms, 1);
}

async function memory({ runCount }: Options) {
  const messages = createMessages({ keys: "hot", eventsPerMessage: 500 }, 10 * SHORT_RUN_MESSAGES);
  const [short, long] = await medians([messages.slice(0, SHORT_RUN_MESSAGES), messages], runCount, async (sent) => {
    note(`Memory, ${sent.length} messages`);
    await using store = await startBigtable();
    await using running = await startProbed(CONTENDERS.ids.program, store.environment);
    const load = { calls: pushes(sent).values(), inFlight: MODULE_DEFAULTS.concurrency, durationMs: Infinity };
    const figures = await running.measure(load);
    checkTotals("Ingest at full concurrency", await store.readTotals(), expectedTotals(sent));
    return figures;
  });
  return [
    atMost(`Peak MB: 1,250,000 events, 500 a message, ${MODULE_DEFAULTS.concurrency} in flight`, long.peakMb, 512),
    atMost("That peak, over the peak for a tenth of the events", long.peakMb / short.peakMb, 1.25),
  ];
}
