import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

const NODE_MODULES = resolve(__dirname, "../../node_modules");
const FRAMEWORK_COMMAND = ".bin/functions-framework";

export interface FunctionOptions {
  /** Holds index.js. It may be anywhere: unless it has a node_modules, it uses this project's. */
  bundleDir: string;
  target: "ingest" | "query" | "limit" | "jobs";
  /** Besides this, the process inherits only PATH. `PORT` picks the port; by default it is a free one. */
  environment: Record<string, string>;
  nodeOptions?: string[];
}

export interface FunctionProcess {
  url: string;
  child: ChildProcess;
  /** Standard output and standard error so far. */
  output(): string;
  /** Resolves once the process has ended. SIGKILL is a crash. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Runs one function as Cloud Run does, under the functions framework's command, but on loopback. */
export async function startFunction(options: FunctionOptions): Promise<FunctionProcess> {
  const { bundleDir, target, environment, nodeOptions = [] } = options;
  // The command finds only the functions that were registered with its own copy of the framework.
  const installed = join(bundleDir, "node_modules");
  const nodeModules = existsSync(installed) ? installed : NODE_MODULES;
  const child = fork(resolve(nodeModules, FRAMEWORK_COMMAND), [`--target=${target}`], {
    cwd: bundleDir,
    execArgv: ["--require", join(__dirname, "listen-on-loopback.cjs"), ...nodeOptions],
    env: {
      PATH: process.env.PATH,
      NODE_PATH: nodeModules,
      METADATA_SERVER_DETECTION: "none",
      PORT: "0",
      ...environment,
    },
    silent: true,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", (text) => (output += text));
  const closed = once(child, "close");

  const [port] = await Promise.race([once(child, "message"), closed.then(() => [])]);
  if (port === undefined) throw new Error(`The ${target} function ended before it listened:\n${output}`);
  return {
    url: `http://127.0.0.1:${port}`,
    child,
    output: () => output,
    async stop(signal = "SIGKILL") {
      child.kill(signal);
      await closed;
    },
  };
}
