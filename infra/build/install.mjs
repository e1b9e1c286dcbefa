// Lets `npm start` and `npm test` work in a fresh clone. It runs before anything is installed, so it uses only Node.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedMs("node_modules/.package-lock.json") < modifiedMs("package-lock.json")) {
  // No dependency needs its install script, and one of them would need a C++ compiler.
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error", { stdio: "inherit" });
}
