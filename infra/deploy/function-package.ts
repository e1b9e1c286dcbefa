// The package.json and lockfile that Cloud Build installs from, cut from bigtally's own, so that it runs what was tested.
import { packages } from "../../package-lock.json";

/** The bundle holds every other dependency. These two cannot be bundled. */
const EXTERNALS = ["@google-cloud/functions-framework", "@google-cloud/pubsub"];

interface LockedPackage {
  version: string;
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

const LOCKED = new Map<string, LockedPackage>(Object.entries(packages));

/** No scripts: Cloud Build would run `build`, and install development dependencies for it. */
export function functionPackageFiles(): Record<string, object> {
  const needed = new Map<string, LockedPackage>();
  const dependencies = Object.fromEntries(EXTERNALS.map((name) => [name, include(name, "", needed).version]));
  const root = { name: "bigtally-functions", dependencies };
  // Without `resolved`, npm fetches from whichever registry the builder uses, and still checks each hash.
  const entries = [...needed].map(([path, locked]) => [path, { ...locked, resolved: undefined }] as const);
  return {
    "package.json": { ...root, private: true, main: "index.js" },
    "package-lock.json": {
      name: root.name,
      lockfileVersion: 3,
      requires: true,
      packages: { "": root, ...Object.fromEntries(entries) },
    },
  };
}

/** Finds `name` as Node would from the package at `from`, and adds it to `needed` with all that it requires. */
function include(name: string, from: string, needed: Map<string, LockedPackage>): LockedPackage {
  const path = `${from === "" ? "" : `${from}/`}node_modules/${name}`;
  const locked = LOCKED.get(path);
  if (locked === undefined) {
    if (from === "") throw new Error(`bigtally's package-lock.json lacks ${name}`);
    return include(name, from.slice(0, Math.max(0, from.lastIndexOf("/node_modules/"))), needed);
  }
  if (needed.has(path)) return locked;
  needed.set(path, locked);
  const peers = Object.keys(locked.peerDependencies ?? {}).filter(
    (peer) => locked.peerDependenciesMeta?.[peer]?.optional !== true,
  );
  for (const next of [...Object.keys({ ...locked.dependencies, ...locked.optionalDependencies }), ...peers]) {
    include(next, path, needed);
  }
  return locked;
}
