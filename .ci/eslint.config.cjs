const globals = require("globals");

module.exports = [
  require("@eslint/js").configs.recommended,
  { ignores: ["host/web/**"], languageOptions: { globals: globals.node } },
  { files: ["host/web/**"], languageOptions: { globals: globals.browser } },
];
