// openapi.yaml, as something that a request and its answer can be checked against.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import addFormats from "ajv-formats";
import Ajv from "ajv/dist/2020";
import { parse } from "yaml";

const document = parse(readFileSync(join(__dirname, "../../openapi.yaml"), "utf8"));
const ajv = addFormats(new Ajv({ allowUnionTypes: true, allErrors: true }));

/** Follows every reference. With `isClosed`, a field that is not described is a fault. */
function resolve(node, isClosed = false) {
  if (Array.isArray(node)) return node.map((item) => resolve(item, isClosed));
  if (typeof node !== "object" || node === null) return node;
  if (node.$ref) {
    const [, ...steps] = node.$ref.split("/");
    const target = steps.reduce((parent, step) => parent[step], document);
    return resolve(target, isClosed);
  }
  const resolved = Object.fromEntries(Object.entries(node).map(([key, value]) => [key, resolve(value, isClosed)]));
  return isClosed && node.properties ? { ...resolved, additionalProperties: false } : resolved;
}

export const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({
    route: `${method.toUpperCase()} ${path.replace("{name}", ":name")}`,
    id: operation.operationId,
    functions: operation.tags,
    parameters: resolve(operation.parameters ?? []),
    requestBody: resolve(operation.requestBody),
    responses: resolve(operation.responses, true),
  })),
);

export function faultsOf(schema, value) {
  return ajv.validate(schema, value) ? [] : ajv.errors;
}
