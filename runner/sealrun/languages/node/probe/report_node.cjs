// Runs in a suite's workspace: writes LCOV from the runner's own report, from nyc's data, or through c8.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const HAS_C8 = fs.existsSync("/opt/c8/bin/c8");
const C8 = HAS_C8 ? "/opt/c8/bin/c8" : "c8";
const RUNS_SOMETHING = /^\s*(export\s+)?(default\b|(async\s+|abstract\s+)?(function|class|const|let|var|enum)\b)/m;
const scratch = (name) => path.join(__dirname, name);
const hasFiles = (folder) => fs.existsSync(folder) && fs.readdirSync(folder).length > 0;
let reports = 0;

function records(out, folder) {
  const file = path.join(out, "lcov.info");
  const parts = fs.existsSync(file) ? fs.readFileSync(file, "utf8").split(/^SF:/m).slice(1) : [];
  return parts.map((part) => ({
    file: path.resolve(folder, part.slice(0, part.indexOf("\n"))),
    body: part.slice(part.indexOf("\n")),
  }));
}

function write(tool, found) {
  const text = found.map(({ file, body }) => `SF:${file}${body}`).join("");
  fs.writeFileSync(scratch(`out/${tool}.${++reports}.report`), text);
}

function report(program, ...options) {
  const out = fs.mkdtempSync(scratch("report-"));
  const common = ["report", "--reporter=lcovonly", `--report-dir=${out}`, "--check-coverage=false"];
  console.log([program, ...common, ...options].join(" "));
  execFileSync(program, [...common, ...options], { stdio: "inherit" });
  return records(out, process.cwd());
}

// Apart from the others, since --all would add a function and a branch to a file that ran through a source map.
function neverLoaded(loaded, ...options) {
  const known = new Set(loaded.map(({ file }) => file));
  const onlyTypes = (file) => /\.[cm]?ts$/.test(file) && !RUNS_SOMETHING.test(fs.readFileSync(file, "utf8"));
  return report(C8, "--all", `--temp-directory=${fs.mkdtempSync(scratch("none-"))}`, ...options).filter(
    ({ file }) => !known.has(file) && fs.existsSync(file) && !onlyTypes(file),
  );
}

// c8 reads nyc's own settings files, but not its part of package.json.
function choiceOfNyc() {
  const { include = [], exclude = [] } = JSON.parse(fs.readFileSync("package.json", "utf8")).nyc || {};
  return [...[include].flat().map((each) => `--include=${each}`), ...[exclude].flat().map((each) => `--exclude=${each}`)];
}

const runs = fs
  .readdirSync(__dirname)
  .filter((name) => name.startsWith("run-"))
  .map((name) => {
    const about = JSON.parse(fs.readFileSync(scratch(`${name}/about.json`), "utf8"));
    return { ...about, found: records(scratch(`${name}/out`), about.folder) };
  });
for (const { tool, found } of runs) {
  console.log(`${tool} reported on ${found.length} files`);
  write(tool, found);
}
if (runs.length) {
  if (HAS_C8 && runs.every((run) => run.onlyLoaded)) write(runs[0].tool, neverLoaded(runs.flatMap((run) => run.found)));
} else if (hasFiles(".nyc_output")) {
  // nyc rewrites the code that it measures, so V8's positions would be wrong.
  const loaded = report("nyc");
  write("nyc", [...loaded, ...(HAS_C8 ? neverLoaded(loaded, ...choiceOfNyc()) : [])]);
} else if (hasFiles(scratch("v8"))) {
  const loaded = report(C8, `--temp-directory=${scratch("v8")}`, "--all=false");
  write("c8", [...loaded, ...neverLoaded(loaded)]);
}
