import { parseWithRules, readConfigText } from "./read";
import { ruleFaults } from "./rules";
import { scheduleFaults } from "./schedule-rules";
import type { Config } from "./schema";

export { ConfigError } from "./read";

export function loadConfig(path: string): Config {
  return parseConfig(readConfigText(path), path);
}

/** `fileName` is only for messages. */
export function parseConfig(text: string, fileName: string): Config {
  return parseWithRules(text, fileName, (config) => [...ruleFaults(config), ...scheduleFaults(config)]);
}
