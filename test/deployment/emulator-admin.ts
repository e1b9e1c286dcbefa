import { BigtableTableAdminClient } from "@google-cloud/bigtable-api/build/src/v2/bigtable_table_admin_client";
import { credentials } from "@grpc/grpc-js";

export const INSTANCE = "projects/acme-metrics/instances/acme-main";

/** Google's own client, so that what Terraform made is not read by bigtally's code. */
export async function withAdmin<T>(host: string, use: (admin: BigtableTableAdminClient) => Promise<T>): Promise<T> {
  const admin = new BigtableTableAdminClient({
    projectId: "acme-metrics",
    servicePath: "127.0.0.1",
    port: Number(host.split(":")[1]),
    sslCreds: credentials.createInsecure(),
  });
  return use(admin).finally(() => admin.close());
}
