// Runs in a suite's own copy of the workspace: has Jest and Vitest load the hook, whatever starts them.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const hook = JSON.stringify(path.join(__dirname, "runner_hook.cjs"));
const ENTRIES = {
  "jest/bin/jest.js": `require(${hook});`,
  "react-scripts/scripts/test.js": `require(${hook});`,
  "vitest/vitest.mjs": `import ${hook};`,
};
const SPARE = path.join(process.env.HOME, ".sealrun-vitest/node_modules");

function installed(folder, name) {
  const file = path.join(folder, "node_modules", name);
  if (fs.existsSync(file)) return fs.realpathSync(file);
  return folder === "/" ? undefined : installed(path.dirname(folder), name);
}

function link(target, name) {
  if (fs.existsSync(name)) return;
  fs.mkdirSync(path.dirname(name), { recursive: true });
  fs.symlinkSync(target, name);
}

function addHook(file, line) {
  const text = fs.readFileSync(file, "utf8");
  if (text.includes(hook)) return;
  // A new file, since pnpm's is a link into its store.
  fs.unlinkSync(file);
  fs.writeFileSync(file, text.replace(/^(#!.*\n)?(\s*['"]use strict['"];)?/, (start) => start + line), { mode: 0o755 });
}

function lendProvider(folder, vitest) {
  if (!fs.existsSync(SPARE) || installed(folder, "@vitest/coverage-v8")) return;
  link(vitest, path.join(SPARE, "vitest"));
  for (const modules of [path.dirname(vitest), path.join(folder, "node_modules")]) {
    link(path.join(SPARE, "@vitest/coverage-v8"), path.join(modules, "@vitest/coverage-v8"));
  }
}

const manifests = execFileSync("git", ["ls-files", "-z", "--", "*package.json"]).toString().split("\0");
for (const folder of new Set(manifests.map((name) => path.resolve(path.dirname(name))))) {
  for (const [entry, line] of Object.entries(ENTRIES)) {
    const file = installed(folder, entry);
    if (file) addHook(file, line);
    if (file && entry.startsWith("vitest")) lendProvider(folder, path.dirname(file));
  }
}
