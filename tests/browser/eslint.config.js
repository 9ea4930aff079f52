import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["agents/**"], languageOptions: { globals: globals.browser } },
  // The functions that a test passes to the page run in the browser.
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    rules: {
      "max-len": ["error", 120],
      // A log's text must never be read as markup or code.
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
        { object: "document", property: "write" },
      ],
    },
  },
];
