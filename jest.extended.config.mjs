// `npm run test:extended`: the suites that need more than Node, or take long. .ci/run installs what they need.
import base from "./jest.config.mjs";

export default { ...base, testMatch: ["**/*.extended.ts"], testTimeout: 600_000 };
