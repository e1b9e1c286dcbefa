// Starts Google's emulators directly: `gcloud emulators` leaves them running when it is stopped.
// No jest globals here, as the benchmarks use this too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { findOnPath } from "./tools";

export interface Emulator {
  /** `127.0.0.1:port`, as BIGTABLE_EMULATOR_HOST and PUBSUB_EMULATOR_HOST take it. */
  host: string;
  pid: number;
  isRunning(): boolean;
  stop(): Promise<void>;
}

const START_TIMEOUT_MS = 90_000;

/** CBTEMULATOR names the program. Otherwise it is looked for on PATH, then in the Cloud SDK. */
export const findBigtableEmulator = () => find("CBTEMULATOR", "bigtable-emulator", "cbtemulator");

/** CLOUD_PUBSUB_EMULATOR names the program, which needs Java. */
export const findPubSubEmulator = () => find("CLOUD_PUBSUB_EMULATOR", "pubsub-emulator/bin", "cloud-pubsub-emulator");
export const findJava = () => findOnPath("java") ?? process.env.JAVA_HOME;

export const startBigtableEmulator = (): Promise<Emulator> =>
  start("Bigtable", findBigtableEmulator(), ["-host", "127.0.0.1", "-port", "0"], /running on \S+:(\d+)\s/);

export async function startPubSubEmulator(): Promise<Emulator> {
  const args = ["--host=127.0.0.1", `--port=${await freePort()}`];
  return start("Pub/Sub", findPubSubEmulator(), args, /listening on (\d+)\s/);
}

/** A loopback port that nothing listens on. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function find(variable: string, sdkFolder: string, program: string): string | undefined {
  const gcloud = findOnPath("gcloud");
  const inSdk = gcloud && join(realpathSync(gcloud), "../../platform", sdkFolder, program);
  const candidates = process.env[variable] ? [process.env[variable]] : [findOnPath(program), inSdk];
  return candidates.find((path) => path && existsSync(path));
}

async function start(name: string, program: string | undefined, args: string[], ready: RegExp): Promise<Emulator> {
  if (program === undefined) throw new Error(`Google's ${name} emulator is not installed. See docs/local.md.`);
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const kill = () => void child.kill("SIGKILL");
  process.once("exit", kill);
  const stop = async () => {
    process.off("exit", kill);
    kill();
    await closed;
  };

  let output = "";
  const timer = setTimeout(kill, START_TIMEOUT_MS);
  const port = await new Promise<string | undefined>((resolve) => {
    const onOutput = (text: Buffer) => {
      output = (output + text).slice(-4000);
      const match = ready.exec(output);
      if (match) resolve(match[1]);
    };
    child.stdout.on("data", onOutput);
    child.stderr.on("data", onOutput);
    child.on("error", (error) => (output += error.message)).on("close", () => resolve(undefined));
  });
  clearTimeout(timer);
  if (port === undefined) {
    await stop();
    throw new Error(`Google's ${name} emulator did not start:\n${output}`);
  }
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  return { host: `127.0.0.1:${port}`, pid: child.pid!, isRunning, stop };
}
