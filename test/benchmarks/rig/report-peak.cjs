// Preloaded into a command, so that its standard error ends with its peak memory in bytes.
const { writeSync } = require("node:fs");
const { peakBytes } = require("./peak-memory.cjs");

process.on("exit", () => writeSync(2, `\n${peakBytes()}`));
