import { startEmbeddedBigtable } from "../../../infra/local/bigtable/server";

void startEmbeddedBigtable().then(({ port }) => process.send(port));
process.on("disconnect", () => process.exit());
