// The generated clients send when told to. The high-level ones batch on timers, which a function may never get to run.
import { v1 } from "@google-cloud/pubsub";
import { emulatorEndpoint } from "../bigtable/emulator-endpoint";
import type { Settings } from "../runtime/settings";

function clientOptions({ project, pubsubEmulator }: Settings) {
  return {
    projectId: project,
    "grpc.max_reconnect_backoff_ms": 1000,
    ...(pubsubEmulator === undefined ? {} : emulatorEndpoint("PUBSUB_EMULATOR_HOST", pubsubEmulator)),
  };
}

export const newPublisher = (settings: Settings) => new v1.PublisherClient(clientOptions(settings));
export const newSubscriber = (settings: Settings) => new v1.SubscriberClient(clientOptions(settings));
