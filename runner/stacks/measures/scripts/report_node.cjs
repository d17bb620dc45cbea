// Runs in a suite's workspace: writes LCOV from the runner's own report, from nyc's data, or through c8.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const C8 = fs.existsSync("/opt/c8/bin/c8") ? "/opt/c8/bin/c8" : "c8";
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
function neverLoaded(loaded) {
  const known = new Set(loaded.map(({ file }) => file));
  const onlyTypes = (file) => /\.[cm]?ts$/.test(file) && !RUNS_SOMETHING.test(fs.readFileSync(file, "utf8"));
  return report(C8, "--all", `--temp-directory=${fs.mkdtempSync(scratch("none-"))}`).filter(
    ({ file }) => !known.has(file) && fs.existsSync(file) && !onlyTypes(file),
  );
}

const runs = fs.readdirSync(__dirname).filter((name) => name.startsWith("run-"));
for (const run of runs) {
  const { tool, folder } = JSON.parse(fs.readFileSync(scratch(`${run}/about.json`), "utf8"));
  const found = records(scratch(`${run}/out`), folder);
  console.log(`${tool} reported on ${found.length} files`);
  write(tool, found);
}
if (!runs.length && (hasFiles(".nyc_output") || hasFiles(scratch("v8")))) {
  // nyc rewrites the code that it measures, so V8's positions would be wrong.
  const tool = hasFiles(".nyc_output") ? "nyc" : "c8";
  const loaded = tool === "nyc" ? report("nyc") : report(C8, `--temp-directory=${scratch("v8")}`, "--all=false");
  write(tool, [...loaded, ...(tool === "c8" || C8 !== "c8" ? neverLoaded(loaded) : [])]);
}
