import { Batcher, type BatchLimits } from "./batcher";
import { connectDestination } from "./destination";
import { BigtallyError, checkRange } from "./error";
import { eventLine, MAX_MESSAGE_BYTES } from "./event-line";
import type { PublisherOptions } from "./options";
import { MAX_TIMER_MS } from "./transport";

export interface Publisher {
  /**
   * Resolves once the event's message is accepted. You need not await it: a failure is never an unhandled rejection,
   * and also reaches `onError` and the next `flush` or `close`.
   */
  publish(event: object): Promise<void>;
  /** Sends what is waiting, and waits for it. Rejects with the first failure since the last flush. */
  flush(): Promise<void>;
  /** Flushes, then lets go of the connection. Later events are refused. */
  close(): Promise<void>;
}

export function createPublisher(options: PublisherOptions): Publisher {
  const limits = readLimits(options);
  const destination = connectDestination(options);
  const batcher = new Batcher(limits, destination.send);
  const { onError } = options;
  /** Events of one message share a promise, and its failure is reported once. */
  const watched = new WeakSet<Promise<void>>();
  let failure: BigtallyError | undefined;
  let closing: Promise<void> | undefined;

  function report(error: BigtallyError): void {
    if (!onError && !failure) process.emitWarning(`Events may not have been published. ${error.message}`, "Bigtally");
    failure ??= error;
    try {
      onError?.(error);
    } catch (thrown) {
      process.emitWarning(`The publisher's onError threw ${String(thrown)}`, "Bigtally");
    }
  }

  function enqueue(event: object): Promise<void> {
    try {
      if (closing) throw new BigtallyError("invalid", "The publisher is closed. Create another.");
      return batcher.add(eventLine(event));
    } catch (error) {
      if (error instanceof BigtallyError) return Promise.reject(error);
      throw error;
    }
  }

  function publish(event: object): Promise<void> {
    const accepted = enqueue(event);
    if (!watched.has(accepted)) accepted.catch((error: unknown) => report(error as BigtallyError));
    watched.add(accepted);
    return accepted;
  }

  async function flush(): Promise<void> {
    // A flush that overlaps this one may clear `failure` first, so our own messages' outcomes count too.
    const outcomes = await batcher.drain();
    const error = failure ?? (outcomes.find((outcome) => outcome.status === "rejected")?.reason as typeof failure);
    failure = undefined;
    if (error) throw error;
  }

  return { publish, flush, close: () => (closing ??= flush().finally(destination.close)) };
}

function readLimits(options: PublisherOptions): BatchLimits {
  const { maxEvents = 500, maxBytes = 1_000_000, maxDelayMs = 50, maxBacklogBytes = 32_000_000 } = options;
  return {
    maxEvents: checkRange("maxEvents", maxEvents, 1, Number.MAX_SAFE_INTEGER),
    maxBytes: checkRange("maxBytes", maxBytes, 1, MAX_MESSAGE_BYTES),
    maxDelayMs: checkRange("maxDelayMs", maxDelayMs, 0, MAX_TIMER_MS),
    maxBacklogBytes: checkRange("maxBacklogBytes", maxBacklogBytes, 1, Number.MAX_SAFE_INTEGER),
  };
}
