import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { delimiter, join } from "node:path";

/** The folder of a conda environment on PATH that holds Terraform and its providers, as .ci/run installs one. */
export function findTerraform(): string | undefined {
  const environments = (process.env.PATH ?? "").split(delimiter).map((bin) => join(bin, ".."));
  const needed = [
    "bin/terraform",
    ...["google", "archive"].map((name) => `plugins/registry.terraform.io/hashicorp/${name}`),
  ];
  return environments.find((folder) => needed.every((path) => existsSync(join(folder, path))));
}

/** With only a dummy token the provider retries for minutes. A proxy that nothing listens on stops it on this machine. */
const OFFLINE = {
  CHECKPOINT_DISABLE: "1",
  GOOGLE_OAUTH_ACCESS_TOKEN: "dummy",
  HTTP_PROXY: "http://127.0.0.1:1",
  HTTPS_PROXY: "http://127.0.0.1:1",
  TF_CLI_CONFIG_FILE: devNull,
  TF_CLI_ARGS: "-no-color",
  TF_INPUT: "0",
};

export type Terraform = (...args: string[]) => Promise<string>;

/** Runs `init` in `folder`, offline. The result runs further commands there, and rejects with a failure's output. */
export async function initTerraform(folder: string, environment: Record<string, string> = {}): Promise<Terraform> {
  const home = findTerraform()!;
  const options = { cwd: folder, env: { PATH: process.env.PATH, ...OFFLINE, ...environment }, maxBuffer: 2 ** 26 };
  const terraform: Terraform = (...args) =>
    new Promise((resolve, reject) => {
      execFile(join(home, "bin/terraform"), args, options, (error, stdout, stderr) => {
        if (error === null) resolve(stdout);
        else reject(new Error(`terraform ${args.join(" ")} failed:\n${stdout.slice(-3000)}\n${stderr}`));
      });
    });
  await terraform("init", `-plugin-dir=${join(home, "plugins")}`);
  return terraform;
}
