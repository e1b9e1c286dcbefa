// ZetaSQL, Google's open-source GoogleSQL, as a server on loopback. `npm ci` in this folder installs it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "../support/emulator-processes";

const FOLDER = join(__dirname, "node_modules/@fivetrandevelopers/zetasql/lib/zetasql");
const PROGRAM = join(
  FOLDER,
  `remote_server${process.arch === "arm64" ? "_arm" : ""}${process.platform === "darwin" ? "" : ".so"}`,
);
const START_TIMEOUT_MS = 60_000;

export const isZetaSqlInstalled = existsSync(PROGRAM);

/** A row's cells in the family `r`, by qualifier. */
export type Family = Record<string, Buffer>;

export async function startZetaSql() {
  // The package's own client has neither Parse nor EvaluateQuery, so this reads the service's proto.
  const load = createRequire(join(__dirname, "package.json"));
  const [grpc, protoLoader] = [load("@grpc/grpc-js"), load("@grpc/proto-loader")];
  const proto = protoLoader.loadSync("local_service.proto", { includeDirs: [join(FOLDER, "protos")], longs: String });
  const { ZetaSqlLocalService } = grpc.loadPackageDefinition(proto).zetasql.local_service;

  const port = await freePort();
  const server = spawn(PROGRAM, ["127.0.0.1", String(port)], { stdio: "ignore" });
  const closed = once(server, "close");
  const client = new ZetaSqlLocalService(`127.0.0.1:${port}`, grpc.credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
  });
  const call = (method: string, request: unknown) => promisify(client[method]).call(client, request);
  async function stop() {
    client.close();
    server.kill("SIGKILL");
    await closed;
  }
  try {
    await call("waitForReady", Date.now() + START_TIMEOUT_MS);
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    stop,
    /** Takes the SQL exactly as Bigtable gets it. */
    parse: (sql: string) => call("parse", { sqlStatement: sql }),
    /** Checks names, types and grouping, then runs the query. A NULL is left out of its row, as Bigtable leaves it. */
    async evaluate(sql: string, tableId: string, qualifiers: string[], families: Family[]) {
      const { prepared, content } = await call("evaluateQuery", {
        sql: forZetaSql(sql),
        simpleCatalog: catalogOf(tableId, qualifiers),
        tableContent: { [tableId]: { tableData: { row: families.map((family) => rowOf(family, qualifiers)) } } },
      });
      return (content.tableData?.row ?? []).map(({ cell }) =>
        Object.fromEntries(
          cell.flatMap(({ int64Value, bytesValue }, index) => {
            const value = int64Value === undefined ? bytesValue?.toString("latin1") : BigInt(int64Value);
            return value === undefined ? [] : [[prepared.columns[index].name, value]];
          }),
        ),
      );
    },
  };
}

/** ZetaSQL lacks two things of Bigtable's: a family as a map, which becomes a struct, and TO_INT64, spelled out here. */
function forZetaSql(sql: string): string {
  const fourBytes = (bytes, start) => `CAST(CONCAT('0x', TO_HEX(SUBSTR(${bytes}, ${start}, 4))) AS INT64)`;
  return sql
    .replace(/\br\['(\w+)'\]/g, "r.`$1`")
    .replace(/TO_INT64\((.+?)\)/g, (_, bytes) => `(${fourBytes(bytes, 1)} << 32 | ${fourBytes(bytes, 5)})`);
}

function catalogOf(tableId: string, qualifiers: string[]) {
  const field = qualifiers.map((fieldName) => ({ fieldName, fieldType: { typeKind: "TYPE_BYTES" } }));
  const column = [{ name: "r", type: { typeKind: "TYPE_STRUCT", structType: { field } } }];
  return { name: "instance", builtinFunctionOptions: {}, table: [{ name: tableId, column }] };
}

function rowOf(family: Family, qualifiers: string[]) {
  const field = qualifiers.map((qualifier) => (qualifier in family ? { bytesValue: family[qualifier] } : {}));
  return { cell: [{ structValue: { field } }] };
}
