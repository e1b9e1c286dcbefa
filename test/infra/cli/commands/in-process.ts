import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { runCli } from "../../../../infra/cli/program";

export async function bigtally(args: string[], { input = "", environment = {}, packageRoot = "" } = {}) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  let exitCode = 0;
  const setExitCode = (code) => (exitCode = code);
  await runCli(args, { stdin: Readable.from([input]), stdout, stderr, environment, packageRoot, setExitCode });
  return { stdout: await text(stdout.end()), stderr: await text(stderr.end()), exitCode };
}
