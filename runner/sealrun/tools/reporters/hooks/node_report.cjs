// Writes one run's report. The file is made at once and filled at the end, so an early exit leaves it unfinished.
"use strict";
// Taken now, since tests may replace them.
const { closeSync, existsSync, mkdirSync, openSync, readFileSync, unlinkSync, writeSync } = require("fs");
const { basename, resolve } = require("path");
const { stringify } = JSON;
const environment = require("./node_environment.cjs");

const FOLDER = resolve(__dirname, "../../.test-reports");
// Has a file for each process that is running tests.
const RUNNING = `${FOLDER}/running`;
const REPO = resolve(FOLDER, "../../repo");
const START = process.cwd();
let count = 0;

// A process's id with its start time, which no later process shares; and its parent's id.
function identify(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { name: `${pid}-${fields[19]}`, parent: Number(fields[1]) };
}

// From the repository's root. A package's folder may hold its version.
function shortPath(file) {
  const path = resolve(START, file.startsWith("file:") ? require("url").fileURLToPath(file) : file);
  return path.startsWith(`${REPO}/`) && !path.includes("/node_modules/") ? path.slice(REPO.length + 1) : basename(path);
}

// Half of a surrogate pair would make the report unreadable.
function wellFormed(text) {
  return Buffer.from(text).toString();
}

// A runner that a test starts is the subject of that test, and its fixtures may be meant to fail.
function isInsideTest() {
  for (let pid = process.pid; pid > 0; ) {
    const found = environment.quietly(() => identify(pid));
    if (!found) break;
    if (existsSync(`${RUNNING}/${pid}`)) return true;
    pid = found.parent;
  }
  return false;
}

class Report {
  constructor(runner) {
    this.path = `${FOLDER}/${runner}.${identify(process.pid).name}-${count++}`;
    this.file = openSync(this.path, "w");
    this.mark = `${RUNNING}/${process.pid}`;
    environment.quietly(() => mkdirSync(RUNNING));
    closeSync(openSync(this.mark, "w"));
    this.rows = [];
    this.isOpen = true;
    environment.hide();
  }

  // `titles` are those of the test's groups and then its own; none for a file as a whole. It returns the row.
  add(file, titles, outcome) {
    const short = file ? shortPath(file) : "";
    const parts = titles.map((each) => wellFormed(String(each).split(`${REPO}/`).join("")));
    const id = (short ? [short] : []).concat(parts).join(" > ");
    const row = { id, outcome, name: parts[parts.length - 1], path: short && `${REPO}/${short}` };
    this.rows.push(row);
    return row;
  }

  finish() {
    this.close(() => {
      const text = Buffer.from(this.rows.concat({ finished: true }).map((each) => `${stringify(each)}\n`).join(""));
      for (let at = 0; at < text.length; ) at += writeSync(this.file, text, at, text.length - at);
    });
  }

  // For a process that turns out to run no tests.
  discard() {
    this.close(() => unlinkSync(this.path));
  }

  close(last) {
    if (!this.isOpen) return;
    this.isOpen = false;
    [last, () => closeSync(this.file), () => unlinkSync(this.mark), environment.show].forEach(environment.quietly);
  }

  // For a listener: an error in it stays out of the runner, and leaves the report unfinished.
  guarded(work) {
    return (...values) => {
      try {
        if (this.isOpen) work(...values);
      } catch (error) {
        this.close(() => {});
      }
    };
  }
}

// A new report, or undefined if this run is not one of the project's own.
function open(runner) {
  return environment.quietly(() => (isInsideTest() ? undefined : new Report(runner)));
}

// The files of the current stack's frames, innermost first, each with its function.
function frames() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 30;
    Error.prepareStackTrace = (_error, sites) => sites;
    const found = new Error().stack.map((site) => ({ file: site.getFileName() || "", name: site.getFunctionName() }));
    return found.filter((each) => !each.file.startsWith(__dirname));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

// In a listener for "exit": the file that called `process.exit`, or "" if none did.
function exitCaller() {
  const stack = frames();
  const at = stack.findIndex((each) => /(^|\.)exit$/.test(each.name) && /^(node:)?internal\/process\//.test(each.file));
  const caller = at < 0 ? undefined : stack.slice(at + 1).find((each) => each.file);
  return at < 0 ? "" : caller ? caller.file.replace(/^file:\/\//, "") : "unknown";
}

module.exports = { exitCaller, frames, open };
