import type { Domain } from "node:domain";

/**
 * The Functions Framework runs each request in a domain. Every stream and promise made inside one pays for its
 * hooks, and a shared batch or connection would report its errors to whichever request happened to start it.
 */
export function outsideDomain<T>(work: () => T): T {
  const { domain } = process as { domain?: Domain | null };
  if (!domain) return work();
  domain.exit();
  try {
    return outsideDomain(work);
  } finally {
    domain.enter();
  }
}
