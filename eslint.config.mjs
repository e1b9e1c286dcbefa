import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// The folders of lib, lowest layer first. A layer may import itself and the layers before it.
const LAYERS = [
  ["runtime", "numbers", "config", "events", "windows", "aggregates", "hll"],
  ["store", "schema", "writes", "ledger"],
  ["http", "telemetry"],
  ["metrics", "rejects", "lists", "limits", "views", "health", "ingest", "query", "jobs", "history", "dashboard"],
  ["bigtable", "pubsub", "client"],
];
const CALLS_GOOGLE = ["bigtable", "pubsub", "client"];

const folders = (names, message) => ({ regex: `^(\\.\\./)+(${names.join("|")})(/|$)`, message });
const googleClients = {
  regex: "^(@google-cloud/(bigtable|pubsub)|google-gax|google-auth-library)",
  message: "Only lib/bigtable, lib/pubsub and lib/client call Google's clients.",
};
const forbid = (files, patterns) => ({ files, rules: { "no-restricted-imports": ["error", { patterns }] } });

const importDirection = LAYERS.flatMap((layer, index) =>
  layer.map((folder) =>
    forbid(
      [`lib/${folder}/**`],
      [
        folders([...LAYERS.slice(index + 1).flat(), "functions", "infra", "test"], "Imports point down the layers."),
        ...(CALLS_GOOGLE.includes(folder) ? [] : [googleClients]),
      ],
    ),
  ),
);

export default defineConfig(
  { ignores: ["dist", "coverage", ".tools", "**/.bigtally"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["{functions,lib,infra}/**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/consistent-type-imports": ["error", { fixStyle: "inline-type-imports" }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    },
  },
  {
    files: ["test/**/*.ts"],
    extends: [typescript.configs.recommended],
    languageOptions: { globals: globals.jest },
  },
  importDirection,
  forbid(["functions/**"], [folders(["infra", "test"], "The deployed bundle holds no local tooling."), googleClients]),
  forbid(["infra/**"], [folders(["test"], "Source never imports tests.")]),
);
