// Plans by the real provider, offline, of real builds. It holds the Terraform to what the code assumes.
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "../../lib/runtime/settings";
import { CALL_TIMEOUT_MS } from "../../lib/store/store";
import { findTerraform, initTerraform, type Terraform } from "../support/terraform";
import { describeWithTools } from "../support/tools";
import { builtProject, METRICS_FILE } from "./project";

const USERS_ROOT = `module "bigtally" {
  source  = "./.bigtally/terraform"
  project = "acme-metrics"
  region  = "us-central1"
}`;

async function planOf(metricsFile: string) {
  const folder = await builtProject(metricsFile);
  writeFileSync(join(folder, "main.tf"), USERS_ROOT);
  const terraform = await initTerraform(folder);
  await terraform("plan", "-out=plan");
  const changes = JSON.parse(await terraform("show", "-json", "plan")).resource_changes;
  const all = (type: string) => changes.filter((planned) => planned.type === type).map(({ change }) => change.after);
  return { folder, terraform, all, named: (type: string, name: string) => all(type).find((one) => one.name === name) };
}

describeWithTools("a plan", { "Terraform with its providers": findTerraform() }, () => {
  describe("with the defaults", () => {
    let plan: Awaited<ReturnType<typeof planOf>>;
    let terraform: Terraform;
    beforeAll(async () => void ({ terraform } = plan = await planOf(METRICS_FILE)));
    const service = (name: string) =>
      plan.named("google_cloudfunctions2_function", `bigtally-${name}`).service_config[0];

    test("gives each function its entry point, account and app profile", () => {
      for (const name of ["ingest", "query", "limit", "jobs"]) {
        const { build_config } = plan.named("google_cloudfunctions2_function", `bigtally-${name}`);
        expect(build_config[0]).toMatchObject({ runtime: "nodejs24", entry_point: name });
        expect(service(name).service_account_email).toBe(`bigtally-${name}@acme-metrics.iam.gserviceaccount.com`);
        expect(readSettings(service(name).environment_variables)).toMatchObject({
          project: "acme-metrics",
          instance: "bigtally",
          prefix: "bigtally",
          appProfile: `bigtally-${name}`,
          noticesTopic: "bigtally-notices",
        });
      }
    });

    test("creates what the commands look for when only the project is set", () => {
      const defaults = readSettings({ BIGTALLY_PROJECT: "acme-metrics" });
      expect(plan.named("google_bigtable_instance", defaults.instance)).toBeDefined();
      expect(plan.named("google_pubsub_topic", defaults.eventsTopic)).toBeDefined();
      expect(plan.named("google_pubsub_topic", defaults.noticesTopic)).toBeDefined();
      expect(plan.named("google_pubsub_subscription", defaults.deadLetterSubscription)).toBeDefined();
    });

    test("nests the deadlines of a message: a call, the function, the acknowledgement", () => {
      const { ack_deadline_seconds } = plan.named("google_pubsub_subscription", "bigtally-ingest");
      // The five steps of a batch, each as slow as a call may be, twice: a message can wait behind one batch.
      expect(2 * 5 * CALL_TIMEOUT_MS).toBeLessThan(service("ingest").timeout_seconds * 1000);
      expect(service("ingest").timeout_seconds).toBeLessThan(ack_deadline_seconds);
    });

    test("nests the deadlines of a job: its work, the function, the attempt", () => {
      const { environment_variables, timeout_seconds } = service("jobs");
      expect(Number(environment_variables.BIGTALLY_JOB_SECONDS)).toBeLessThan(timeout_seconds);
      expect(timeout_seconds).toBeLessThan(
        parseInt(plan.named("google_cloud_scheduler_job", "bigtally-recover").attempt_deadline),
      );
    });

    test("lets requests share a batch, and keeps what is not acknowledged", () => {
      expect(service("ingest")).toMatchObject({ available_cpu: "1", max_instance_request_concurrency: 250 });
      expect(plan.named("google_pubsub_subscription", "bigtally-ingest")).toMatchObject({
        retry_policy: [{ minimum_backoff: "10s" }],
        dead_letter_policy: [{ max_delivery_attempts: 100 }],
        expiration_policy: [{ ttl: "" }],
      });
    });

    test("grants on the project only to the build", () => {
      const members = plan.all("google_project_iam_member").map(({ member }) => member);
      expect(new Set(members)).toEqual(new Set(["serviceAccount:bigtally-build@acme-metrics.iam.gserviceaccount.com"]));
    });

    test("fails once the metrics file has changed, and when the build is gone", async () => {
      appendFileSync(join(plan.folder, "bigtally.yaml"), "week_starts: sunday\n");
      await expect(terraform("plan")).rejects.toThrow(/The build is stale/);
      rmSync(join(plan.folder, ".bigtally/deployment.json"));
      await expect(terraform("plan")).rejects.toThrow(/There is no build/);
    });
  });
});
