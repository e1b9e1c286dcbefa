import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

/** Runs a server of this folder in a process of its own, so that it does not wait for the load generator. */
export async function startHelper(file: string, args: string[] = []) {
  const child = fork(join(__dirname, file), args);
  const [port] = await once(child, "message");
  return {
    host: `127.0.0.1:${port}`,
    async stop() {
      child.kill("SIGKILL");
      await once(child, "exit");
    },
  };
}
