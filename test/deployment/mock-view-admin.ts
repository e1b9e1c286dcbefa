// Bigtable's REST API for materialized views, which Google's emulator lacks. It keeps the rules that the service states.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

interface StoredView {
  name: string;
  query: string;
  deletionProtection?: boolean;
}

/** `tableIds` gives the tables that exist: a view may not be made before its table, or deleted after it. */
export async function startViewAdmin(tableIds: () => Promise<string[]>) {
  const views = new Map<string, StoredView>();
  const hasTable = async ({ query }: StoredView) => (await tableIds()).includes(/FROM `(.*?)`/.exec(query)![1]!);

  async function answer(
    method: string,
    url: URL,
    body: () => Promise<StoredView>,
  ): Promise<StoredView | object | string> {
    const id = url.searchParams.get("materializedViewId") ?? url.pathname.split("/").at(-1)!;
    const view = method === "POST" ? { ...(await body()), name: `${url.pathname.slice(4)}/${id}` } : views.get(id);
    if (view === undefined) return "not found";
    if (method !== "GET" && !(await hasTable(view))) return "its table does not exist";
    if (method === "DELETE") {
      if (view.deletionProtection) return "the view is protected";
      views.delete(id);
      return {};
    }
    if (method === "PATCH") {
      if (url.searchParams.get("updateMask") !== "deletionProtection") return "only protection can change";
      view.deletionProtection = (await body()).deletionProtection;
    }
    views.set(id, view);
    return view;
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url!, "http://127.0.0.1");
    const result = await answer(request.method!, url, () => json(request) as Promise<StoredView>);
    const code = typeof result !== "string" ? 200 : result === "not found" ? 404 : 400;
    response.writeHead(code, { "content-type": "application/json" });
    response.end(JSON.stringify(code === 200 ? result : { error: { code, message: result } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    views,
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v2/`,
    stop: () => server.close().closeAllConnections(),
  };
}
