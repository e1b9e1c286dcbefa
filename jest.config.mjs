export default {
  roots: ["<rootDir>/test"],
  testMatch: ["**/*.test.ts"],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2023", parser: { syntax: "typescript" } } }] },
  setupFiles: ["<rootDir>/test/support/loopback-only.ts"],
  // Generous, because several suites start real processes. No test asserts on elapsed time.
  testTimeout: 120_000,
};
