// The steps of "Changing or removing a view" in docs/deploying.md, by the real provider, on the module's own resources.
// Tables go to Google's emulator, and views to a mock.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { findBigtableEmulator, startBigtableEmulator, type Emulator } from "../support/emulator-processes";
import { findTerraform, initTerraform, type Terraform } from "../support/terraform";
import { describeWithTools } from "../support/tools";
import { INSTANCE, withAdmin } from "./emulator-admin";
import { startViewAdmin } from "./mock-view-admin";
import { bigtally, builtProject, editAndBuild } from "./project";

const TOOLS = { "Terraform with its providers": findTerraform(), "Google's Bigtable emulator": findBigtableEmulator() };

describeWithTools("changing a protected view", TOOLS, () => {
  let project: string, bigtable: Emulator, terraform: Terraform;
  let admin: Awaited<ReturnType<typeof startViewAdmin>>;
  let old: Awaited<ReturnType<typeof deployed>>, oldLock: Buffer;

  const apply = () =>
    terraform("apply", "-auto-approve", "-target=module.tables", "-target=google_bigtable_materialized_view.this");
  const tableIds = () =>
    withAdmin(bigtable.host, async (client) =>
      (await client.listTables({ parent: INSTANCE }))[0].map(({ name }) => basename(name!)),
    );
  async function deployed() {
    const views = (isProtected: boolean) =>
      [...admin.views].flatMap(([id, view]) => (Boolean(view.deletionProtection) === isProtected ? id : [])).sort();
    const tables = (await tableIds()).filter((id) => id.startsWith("shop-records-")).sort();
    return { tables, protectedViews: views(true), unprotectedViews: views(false) };
  }

  beforeAll(async () => {
    project = await builtProject();
    bigtable = await startBigtableEmulator();
    admin = await startViewAdmin(tableIds);
    terraform = await initTerraform(join(project, ".bigtally/terraform"), {
      BIGTABLE_EMULATOR_HOST: bigtable.host,
      GOOGLE_BIGTABLE_CUSTOM_ENDPOINT: admin.endpoint,
      TF_VAR_project: "acme-metrics",
      TF_VAR_region: "us-central1",
      TF_VAR_prefix: "shop",
      TF_VAR_enable_apis: "false",
      TF_VAR_existing_instance: '{ name = "acme-main", cluster_id = "acme-main-c1" }',
    });
    await apply();
    [old, oldLock] = [await deployed(), readFileSync(join(project, "bigtally.lock"))];
  });
  afterAll(() => Promise.all([admin?.stop(), bigtable?.stop()]));

  test("starts with a table, a view of its totals and one for its distinct metric", () => {
    expect(old).toEqual({
      tables: [expect.any(String)],
      protectedViews: [expect.stringMatching(/^shop-open_orders-\w{10}$/), expect.stringMatching(/-d0$/)],
      unprotectedViews: [],
    });
  });

  test("loses nothing if --applied comes too early", async () => {
    await editAndBuild(project, "record: id", "record: [id, country]");
    await bigtally(project, "build", "--applied");
    await expect(apply()).rejects.toThrow(/protected/);
    expect(await deployed()).toMatchObject({
      tables: expect.arrayContaining(old.tables),
      protectedViews: expect.arrayContaining(old.protectedViews),
    });
  });

  test("with the lock restored, one apply adds the new view and unprotects the old", async () => {
    writeFileSync(join(project, "bigtally.lock"), oldLock);
    await bigtally(project, "build");
    await apply();
    const now = await deployed();
    expect([now.tables.length, now.protectedViews.length, now.unprotectedViews]).toEqual([2, 2, old.protectedViews]);
  });

  test("the apply after --applied deletes the old view, and then its table", async () => {
    const { tables, protectedViews } = await deployed();
    await bigtally(project, "build", "--applied");
    await apply();
    expect(await deployed()).toEqual({
      tables: tables.filter((id) => !old.tables.includes(id)),
      protectedViews,
      unprotectedViews: [],
    });
    expect(await apply()).toContain("0 added, 0 changed, 0 destroyed");
  });
});
