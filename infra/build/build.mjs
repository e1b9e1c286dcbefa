// `npm run build`: the command, the public libraries and the function bundle, all into dist.
import { readdirSync } from "node:fs";
import { build } from "esbuild";
import { dashboardPage } from "./page.mjs";

const forNode = { bundle: true, platform: "node", target: "node20", logLevel: "warning" };

await Promise.all([
  build({
    ...forNode,
    entryPoints: { cli: "infra/cli/main.ts", hll: "lib/hll/index.ts", client: "lib/client/index.ts" },
    outdir: "dist",
    packages: "external",
  }),
  build({
    ...forNode,
    entryPoints: readdirSync("functions")
      .filter((file) => file !== "wiring.ts")
      .map((file) => `functions/${file}`),
    outdir: "dist/functions",
    // The framework cannot find a function through a bundled copy of itself, and Pub/Sub's client reads files of its own.
    external: ["@google-cloud/functions-framework", "@google-cloud/pubsub"],
    minifyWhitespace: true,
    minifySyntax: true,
  }),
  build(dashboardPage),
]);
