// `npm run build`: the command, the public libraries and the function bundle, all into dist.
import { existsSync } from "node:fs";
import { build } from "esbuild";

const forNode = { bundle: true, platform: "node", target: "node20", logLevel: "warning" };

const entryPoints = Object.fromEntries(
  Object.entries({ cli: "infra/cli/main.ts", hll: "lib/hll/index.ts", client: "lib/client/index.ts" }).filter(
    ([, path]) => existsSync(path),
  ),
);
await build({ ...forNode, entryPoints, outdir: "dist", packages: "external" });
