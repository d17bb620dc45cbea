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

function jest(words, out, settings) {
  const chosen = /collectCoverageFrom|coverageThreshold|rootDir['"]?\s*:|projects['"]?\s*:|--config|\s-c\s/.test(settings);
  return [
    ...withoutOptions(words, /^--(coverageDirectory|coverageReporters)(=|$)/).filter(
      (word) => !/^--(no-coverage|(coverage|collectCoverage)(=\w+)?)$/.test(word),
    ),
    "--coverage",
    `--coverageDirectory=${out}`,
    "--coverageReporters=lcovonly",
    ...(chosen ? [] : sources().map((pattern) => `--collectCoverageFrom=${pattern}`)),
  ];
}

function vitest(words, out, settings) {
  const chosen = /coverage(\s*:\s*\{[^]*?\b|\.)(include|thresholds|lines)\b|\broot\s*:|--(config|root)/.test(settings);
  return [
    ...withoutOptions(words, /^--coverage\.(reportsDirectory|reporter)(=|$)/).filter(
      (word) => !/^--(no-coverage|coverage(\.enabled)?(=\w+)?)$/.test(word),
    ),
    "--coverage.enabled",
    `--coverage.reportsDirectory=${out}`,
    "--coverage.reporter=lcovonly",
    ...(chosen ? [] : sources().map((pattern) => `--coverage.include=${pattern}`)),
  ];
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
  fs.mkdirSync(run, { recursive: true });
  fs.writeFileSync(path.join(run, "about.json"), JSON.stringify({ tool: isJest ? "jest" : "vitest", folder: process.cwd() }));
  if (isVitest && !hasProvider()) return;
  const files = fs.readdirSync(".").filter((name) => SETTINGS.test(name));
  const settings = [...files.map((name) => fs.readFileSync(name, "utf8")), ...words].join(" ");
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  process.argv.splice(2, end, ...(isJest ? jest : vitest)(words.slice(0, end), path.join(run, "out"), settings));
}

turnOn();
