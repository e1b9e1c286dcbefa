import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

/** The network between a function and the test's Bigtable. It can cut its connections, or hold replies back. */
export async function startProxy(bigtableHost: string) {
  const sockets = new Set<Socket>();
  const proxy = {
    host: "",
    /** Bigtable's bytes wait for this. Requests land regardless. */
    beforeReply: (): unknown => undefined,
    cut: () => sockets.forEach((socket) => socket.destroy()),
    close() {
      server.close();
      proxy.cut();
    },
  };
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port: Number(bigtableHost.split(":")[1]), noDelay: true });
    let relayed = Promise.resolve<unknown>(undefined);
    near.pipe(far).on("data", (bytes) => {
      relayed = relayed.then(() => proxy.beforeReply()).then(() => near.write(bytes));
    });
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => undefined);
      socket.on("close", () => [near, far].forEach((end) => sockets.delete(end.destroy())));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}
