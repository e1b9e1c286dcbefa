import type { Log } from "../runtime/log";
import type { PublishNotice } from "../runtime/notices";
import type { StoreAccess } from "../store/retry";

/** Everything outside the process that writing can touch. */
export interface Services extends StoreAccess {
  log: Log;
  publishNotice: PublishNotice;
}
