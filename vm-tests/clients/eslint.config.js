// Paths are from the top of the repository, where ./run-tests runs this.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["vm-tests/clients/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["overlays/page/**"],
    languageOptions: { globals: { ...globals.browser, marked: "readonly", DOMPurify: "readonly" } },
    rules: {
      eqeqeq: "error",
      "max-lines": ["error", 200],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
