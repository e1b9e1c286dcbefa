// Breaks one rule of the protocol while the simulation is bundled, to show that the simulation would notice.
import { readFileSync } from "node:fs";

const RULES = JSON.parse(readFileSync(new URL("rules.json", import.meta.url), "utf8"));

/** An esbuild plugin. */
export function withoutRule(name) {
  if (!Object.hasOwn(RULES, name)) throw new Error(`WITHOUT must be one of: ${Object.keys(RULES).join(", ")}.`);
  const rule = RULES[name];
  const parts = readFileSync(new URL(`../../${rule.file}`, import.meta.url), "utf8").split(rule.replace);
  if (parts.length !== 2) {
    throw new Error(`${rule.file} must hold "${rule.replace}" once. If it has changed, update ${name} in rules.json.`);
  }
  const filter = new RegExp(`${rule.file.replaceAll("/", "[/\\\\]")}$`);
  return {
    name,
    setup: (build) => build.onLoad({ filter }, () => ({ contents: parts.join(rule.with), loader: "ts" })),
  };
}
