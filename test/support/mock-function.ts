import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface SeenRequest {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** "drop" breaks the connection once the request is in, and "hang" never answers. A string body is sent as it is. */
export type MockReply = { status?: number; headers?: Record<string, string>; body: unknown } | "drop" | "hang";

const servers: Server[] = [];

afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

/** Serves on a free loopback port until the test ends, and gives the URL. */
export async function listenForTest(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  servers.push(server);
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Stands in for a function. It gives the replies in turn, and repeats the last. */
export async function mockFunction(...replies: MockReply[]) {
  const requests: SeenRequest[] = [];
  const url = await listenForTest(async (request, response) => {
    const { method = "", url = "", headers } = request;
    const count = requests.push({ method, url, headers, body: await text(request) });
    const reply = replies[Math.min(count, replies.length) - 1];
    if (reply === "drop") request.socket.destroy();
    else if (reply !== "hang") {
      response.writeHead(reply.status ?? 200, reply.headers);
      response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body));
    }
  });
  return { url, requests };
}

export const problemReply = (status: number, detail: string, headers = {}) => ({
  status,
  headers,
  body: { type: "about:blank", title: "Refused", status, detail },
});
