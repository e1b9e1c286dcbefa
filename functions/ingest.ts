import { Ingestor } from "../lib/ingest/ingestor";
import { ingestRoutes } from "../lib/ingest/routes";
import { createHandler } from "./wiring";

export const handler = createHandler((config, services) => ingestRoutes(new Ingestor(config, services), services));
