import { readFileSync } from "node:fs";

const BUNDLED_LICENCES = ["preact/LICENSE", "uplot/LICENSE", "luxon/LICENSE.md"];
const licences = BUNDLED_LICENCES.map((path) => `${path}\n\n${readFileSync(`node_modules/${path}`, "utf8")}`);

/** The calendar's constants share a file with the system clock, which the page does not use. */
const dropUnusedNodeImports = {
  name: "drop-unused-node-imports",
  setup: (build) => build.onResolve({ filter: /^node:/ }, () => ({ external: true, sideEffects: false })),
};

/** The dashboard's script and style, as esbuild's options. They go beside the functions, where `dev` reads them too. */
export const dashboardPage = {
  entryPoints: { dashboard: "lib/dashboard/page/main.tsx" },
  outdir: "dist/functions",
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox120", "safari17.5"],
  banner: { js: `/*\n${licences.join("\n")}*/` },
  plugins: [dropUnusedNodeImports],
  logLevel: "warning",
};
