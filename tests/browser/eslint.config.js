import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["**/page.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  // The test runs in Node and hands functions to the page.
  { files: ["**/*.test.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
