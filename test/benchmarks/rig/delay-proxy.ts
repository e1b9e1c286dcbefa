// Forwards to a loopback port, and holds everything that comes back for a time, as distance would.
import { connect, createServer, type AddressInfo } from "node:net";

const [port, delayMs] = process.argv.slice(2).map(Number);
const later = (work: () => void) => (delayMs === 0 ? work() : setTimeout(work, delayMs));

const server = createServer({ noDelay: true }, (client) => {
  const upstream = connect({ host: "127.0.0.1", port, noDelay: true });
  client.pipe(upstream);
  upstream.on("data", (bytes) => later(() => client.write(bytes)));
  upstream.on("error", () => client.destroy());
  client.on("error", () => upstream.destroy());
});
server.listen(0, "127.0.0.1", () => process.send((server.address() as AddressInfo).port));
process.on("disconnect", () => process.exit());
