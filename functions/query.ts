import { queryRoutes } from "../lib/query/routes";
import { createHandler } from "./wiring";

export const handler = createHandler(queryRoutes);
