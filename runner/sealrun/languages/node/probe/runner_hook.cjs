// Loaded by Jest or Vitest before it reads its arguments: turns the runner's own coverage on.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const SETTINGS = /^(package\.json|(jest|vite|vitest)\.(config|workspace)\.\w+)$/;

// Patterns for the project's code, so that a file which no test loads still counts.
function sources() {
  const notProduct = new RegExp(fs.readFileSync(path.join(__dirname, "not-product"), "utf8"));
  const names = execFileSync("git", ["ls-files", "-z"], { maxBuffer: 1 << 28 }).toString().split("\0");
  const own = names.filter((name) => /\.([cm]?[jt]s|[jt]sx|vue|svelte)$/.test(name) && !notProduct.test(name));
  return [...new Set(own.map((name) => name.replace(/\/.*(\.\w+)$/, "/**/*$1")))];
}

function withoutOptions(words, options) {
  const valued = (word) => options.test(word) && !word.includes("=");
  return words.filter((word, at) => !options.test(word) && !(at && valued(words[at - 1])));
}

const JEST = {
  choosesFiles: /collectCoverageFrom/,
  leavesOut: /coveragePathIgnorePatterns/,
  // Patterns of ours would move the figure that its thresholds judge, or start from another folder.
  takesNoPatterns: /coverageThreshold|(rootDir|projects)['"]?\s*:|--config|\s-c\s/,
  valued: /^--(coverageDirectory|coverageReporters)(=|$)/,
  switches: /^--(no-coverage|(coverage|collectCoverage)(=\w+)?)$/,
  options: (out) => ["--coverage", `--coverageDirectory=${out}`, "--coverageReporters=lcovonly"],
  include: "--collectCoverageFrom",
};
const VITEST = {
  choosesFiles: /coverage(\s*:\s*\{[^]*?\b|\.)include\b/,
  leavesOut: /coverage(\s*:\s*\{[^]*?\b|\.)exclude\b/,
  takesNoPatterns: /coverage(\s*:\s*\{[^]*?\b|\.)(thresholds|lines)\b|\broot\s*:|--(config|root)|\s-c\s/,
  valued: /^--coverage\.(reportsDirectory|reporter)(=|$)/,
  switches: /^--(no-coverage|coverage(\.enabled)?(=\w+)?)$/,
  options: (out) => ["--coverage.enabled", `--coverage.reportsDirectory=${out}`, "--coverage.reporter=lcovonly"],
  include: "--coverage.include",
};

function settingsOf(words) {
  const named = words.map((word) => word.replace(/^--config=/, "")).filter((word) => /\.(json|[cm]?[jt]s)$/.test(word));
  const files = [...fs.readdirSync(".").filter((name) => SETTINGS.test(name)), ...named.filter((name) => /conf/.test(name))];
  return [...files.filter(fs.existsSync).map((name) => fs.readFileSync(name, "utf8")), ...words, ""].join(" ");
}

function hasProvider() {
  return ["v8", "istanbul"].some((name) => {
    try {
      return require.resolve(`@vitest/coverage-${name}`, { paths: [process.cwd()] });
    } catch (error) {
      return error.code !== "MODULE_NOT_FOUND";
    }
  });
}

function turnOn() {
  const program = process.argv[1] || "";
  const isJest = /\/jest(\.js)?$|react-scripts\/scripts\/test\.js$/.test(program);
  const isVitest = /\/vitest(\.mjs)?$/.test(program);
  // A runner that a test starts is left as it is.
  if (process.env.SEALRUN_WATCHED || !(isJest || isVitest)) return;
  const [words, run] = [process.argv.slice(2), path.join(__dirname, `run-${process.pid}`)];
  process.env.SEALRUN_WATCHED = "1";
  delete process.env.NODE_V8_COVERAGE;
  const [runner, settings] = [isJest ? JEST : VITEST, settingsOf(words)];
  const chosen = runner.choosesFiles.test(settings);
  const patterns = chosen || runner.takesNoPatterns.test(settings) ? [] : sources();
  const onlyLoaded = !chosen && !patterns.length && !runner.leavesOut.test(settings);
  fs.mkdirSync(run, { recursive: true });
  const about = { tool: isJest ? "jest" : "vitest", folder: process.cwd(), onlyLoaded };
  fs.writeFileSync(path.join(run, "about.json"), JSON.stringify(about));
  if (isVitest && !hasProvider()) return;
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const kept = withoutOptions(words.slice(0, end), runner.valued).filter((word) => !runner.switches.test(word));
  const added = [...runner.options(path.join(run, "out")), ...patterns.map((each) => `${runner.include}=${each}`)];
  process.argv.splice(2, end, ...kept, ...added);
}

turnOn();
