// The console has no Node build, so it borrows the TypeScript example's ESLint.
import { createRequire } from "node:module";

const js = createRequire(new URL("../../examples/workers/typescript/", import.meta.url))("@eslint/js");
const globals = [
  "CSS", "Event", "EventSource", "MutationObserver", "clearTimeout", "document", "fetch", "getSelection",
  "htmx", "localStorage", "matchMedia", "navigator", "setInterval", "setTimeout",
];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) },
    rules: { eqeqeq: "error", "no-eval": "error", "no-implied-eval": "error", "no-var": "error", "prefer-const": "error" },
  },
];
