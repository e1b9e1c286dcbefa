const { readFileSync } = require("node:fs");

/** On Linux a child's maxRSS starts at its parent's size, so the kernel's own high-water mark is read there. */
exports.peakBytes = () =>
  1024 *
  (process.platform === "linux"
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1])
    : process.resourceUsage().maxRSS);
