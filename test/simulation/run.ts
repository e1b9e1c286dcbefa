import { spawnSync } from "node:child_process";
import { join } from "node:path";

/** `npm run simulate`, with its output. */
export function simulate(args: (string | number)[], environment = {}) {
  const command = [join(__dirname, "simulate.mjs"), ...args.map(String)];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, {
    encoding: "utf8",
    maxBuffer: Infinity,
    env: { ...process.env, ...environment },
  });
  return { status, stdout, stderr };
}
