import { STRIP_VALUES } from "../store/cells";
import type { Store } from "../store/store";
import { jsonResponse, type Route } from "./route";

/** `GET /health`: 200 if `table` can be read right now, and otherwise a 503 that says why not. */
export function readinessRoute(store: Store, table: string): Route {
  return {
    method: "GET",
    path: "/health",
    async handle() {
      await store.readRows({ table, keys: ["health"], filter: STRIP_VALUES }, () => undefined);
      return jsonResponse({ status: "ok" });
    },
  };
}
