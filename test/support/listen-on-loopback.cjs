// Preloaded into the functions framework's command, which would listen on every interface and cannot report its port.
const { Server } = require("node:http");

const { listen } = Server.prototype;
Server.prototype.listen = function (port, onListening) {
  this.once("listening", () => process.send(this.address().port));
  return listen.call(this, Number(port), "127.0.0.1", onListening);
};

// A test that dies must not leave its functions running.
process.on("disconnect", () => process.exit());
