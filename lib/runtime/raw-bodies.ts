import { subscribe } from "node:diagnostics_channel";
import type { IncomingMessage } from "node:http";

/**
 * The Functions Framework parses a body by its type before it calls a function. It answers broken JSON itself, in HTML,
 * and logs a piece of it; a body with no type it drops. So each request is marked as bytes before the framework sees it.
 */
export function keepBodiesRaw(): void {
  subscribe("http.server.request.start", (message) => {
    (message as { request: IncomingMessage }).request.headers["content-type"] = "application/octet-stream";
  });
}
