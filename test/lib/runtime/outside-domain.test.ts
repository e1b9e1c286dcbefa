import { create as createDomain } from "node:domain";
import { outsideDomain } from "../../../lib/runtime/outside-domain";

test("work runs outside nested domains, which are then restored", () => {
  const [outer, inner] = [createDomain(), createDomain()];
  const active = () => jest.requireActual("node:domain").active;
  // jest gives each suite a copy of `process`, which the domain module does not update.
  Object.defineProperty(process, "domain", { get: active, configurable: true });
  outer.run(() => {
    inner.run(() => {
      expect(outsideDomain(active)).toBeFalsy();
      expect(active()).toBe(inner);
    });
    expect(active()).toBe(outer);
  });
});
