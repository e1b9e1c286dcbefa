import domain from "node:domain";
import { EventEmitter } from "node:events";

/**
 * The Functions Framework runs each request in a domain. The first one turns on hooks that then tax every promise in
 * the process, and a shared batch or connection would report its errors to whichever request happened to start it.
 * So the framework is given domains that do nothing. It still answers 500 to a handler that rejects, and still ends
 * the process after an uncaught error. Call this before the first request.
 */
export function disableDomains(): void {
  const create = () => Object.assign(new EventEmitter(), { run: (work: () => void) => work() });
  Object.assign(domain, { create });
}
