// Terraform's own checks, on a copy, so that no lock file or provider lands in the checkout.
import { cpSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { findTerraform, initTerraform, type Terraform } from "../support/terraform";
import { describeWithTools, findOnPath } from "../support/tools";
import { builtProject, METRICS_FILE, ROOT, run, scratchFolder } from "./project";

describeWithTools(
  "the Terraform module",
  { "Terraform with its providers": findTerraform(), tflint: findOnPath("tflint") },
  () => {
    const checkout = scratchFolder();
    const module = join(checkout, "terraform");
    let terraform: Terraform;

    beforeAll(async () => {
      cpSync(join(ROOT, "terraform"), module, {
        recursive: true,
        filter: (path) => !/^\.terraform|\.tfstate/.test(basename(path)),
      });
      terraform = await initTerraform(module);
    });

    test("is formatted", async () => {
      expect(await terraform("fmt", "-check", "-recursive", "-diff")).toBe("");
    });

    test("is valid, even before a build", async () => {
      expect(JSON.parse(await terraform("validate", "-json"))).toMatchObject({ valid: true, warning_count: 0 });
    });

    test("passes tflint", async () => {
      const linting = run("tflint", ["--recursive", "--no-color", `--config=${join(module, ".tflint.hcl")}`], {
        cwd: module,
      });
      expect(await linting.catch((failure) => failure)).toEqual({ stdout: "", stderr: "" });
    });

    test("passes its own tests", async () => {
      expect(await terraform("test")).toMatch(/Success! [1-9]\d* passed, 0 failed\./);
    });

    test("plans as a root, given a project, a region and a build in the checkout", async () => {
      await builtProject(METRICS_FILE, checkout);
      expect(await terraform("plan", "-var=project=acme-metrics", "-var=region=us-central1")).toMatch(
        /Plan: \d+ to add/,
      );
    });

    test.each(readdirSync(join(ROOT, "terraform/examples")))("plans the example %s", async (name) => {
      const example = await initTerraform(await builtProject(METRICS_FILE, join(module, "examples", name)));
      expect(await example("plan")).toMatch(/Plan: \d+ to add/);
    });
  },
);
