import { describeWithBigtableEmulator } from "../support/emulators";
import { limitsSuite } from "./suite";

describeWithBigtableEmulator("limits on Google's emulator", limitsSuite);
