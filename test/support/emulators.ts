import * as processes from "./emulator-processes";
import type { Emulator } from "./emulator-processes";
import { describeWithTools } from "./tools";

/** `emulator` is filled in before the suite's own hooks and tests run, and stopped after them. */
type Suite = (emulator: Emulator) => void;

export function describeWithBigtableEmulator(title: string, suite: Suite): void {
  const tools = { "Google's Bigtable emulator": processes.findBigtableEmulator() };
  describeWithTools(title, tools, () => runOn(processes.startBigtableEmulator, suite));
}

export function describeWithPubSubEmulator(title: string, suite: Suite): void {
  const tools = { "Google's Pub/Sub emulator": processes.findPubSubEmulator(), Java: processes.findJava() };
  describeWithTools(title, tools, () => runOn(processes.startPubSubEmulator, suite));
}

function runOn(start: () => Promise<Emulator>, suite: Suite): void {
  const emulator = {} as Emulator;
  beforeAll(async () => void Object.assign(emulator, await start()));
  suite(emulator);
  afterAll(() => emulator.stop?.());
}
