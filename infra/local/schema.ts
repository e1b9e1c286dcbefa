import type { Config } from "../../lib/config/schema";
import { fixedTables } from "../../lib/schema/tables";
import type { StoreAdmin } from "../../lib/store/admin";

/** Does for a local Bigtable what Terraform does for a deployment. It removes nothing. */
export async function ensureSchema(admin: StoreAdmin, config: Config): Promise<void> {
  for (const table of fixedTables(config)) await admin.ensureTable(table);
}
