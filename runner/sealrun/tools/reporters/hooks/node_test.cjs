// Listens to the events of node:test. Under `node --test` each file's process writes its own report, because the
// parent counts a process that exits early as a pass.
"use strict";
const EventEmitter = require("events");
const { relative } = require("path");
const { Readable } = require("stream");
const { exitCaller, frames, open } = require("./node_report.cjs");

const RUNNER = "node-test";
const TEST_CODE = /(^|\/)(tests?|specs?|__tests__)\/|(^|[/._-])(test|spec)[._-][^/]*$/;
const START = process.cwd();
let run;
let isParent = false;

// `file` is the script of this process, or "" if it loads many.
function start(file, isChild) {
  const report = open(RUNNER);
  if (!report) return;
  run = { report, file, isChild, titles: [], firstRows: [] };
  process.once("exit", report.guarded(atExit));
}

// Suites often end their own process, in a last hook or to skip a platform. The code under test has no such right.
function isCutShort(caller) {
  if (!caller || caller.startsWith("node:") || caller === run.file) return false;
  // Another test library, or a wrapper of `process.exit`.
  if (caller.includes("/node_modules/")) return Boolean(run.hasStream);
  return !TEST_CODE.test(relative(START, caller));
}

function atExit(code) {
  const { report, file } = run;
  const caller = exitCaller();
  if (!code && isCutShort(caller)) return;
  if (code && !report.rows.some((each) => each.outcome === "failed")) report.add(file, [], "failed");
  // A script with assertions and no tests is itself the test.
  else if (run.isChild && !run.hasStream) report.add(file, [], caller ? "skipped" : "passed");
  report.finish();
}

// A test starts before its subtests are reported, and ends after them.
function onStart(test) {
  run.titles[test.nesting] = test.name;
  run.firstRows[test.nesting] = run.report.rows.length;
}

function onEnd(test, hasPassed) {
  const { report } = run;
  const details = test.details || {};
  const isSet = (flag) => flag !== undefined && flag !== false;
  const isExcused = isSet(test.todo) || isSet(test.expectFailure);
  if (isExcused) for (const row of report.rows.slice(run.firstRows[test.nesting])) row.outcome = "skipped";
  const failsItself = !hasPassed && (details.error || {}).failureType !== "subtestsFailed";
  if (details.type === "suite" && !failsItself) return;
  const outcome = isExcused || isSet(test.skip) ? "skipped" : hasPassed ? "passed" : "failed";
  report.add(run.file || test.file, run.titles.slice(0, test.nesting).concat(test.name), outcome);
}

function handle(type, test) {
  run.hasStream = true;
  if (type === "test:start") onStart(test);
  else if (type === "test:pass" || type === "test:fail") onEnd(test, type === "test:pass");
}

exports.listen = (stream) => {
  // The stream of `run()` only repeats what other processes report.
  if (isParent || frames().some((each) => each.file === "node:internal/test_runner/runner")) return;
  if (!run) start(process.argv[1] || "", false);
  if (!run || run.hasStream) return;
  run.hasStream = true;
  for (const type of ["test:start", "test:pass", "test:fail"]) {
    stream.on(type, run.report.guarded((test) => handle(type, test)));
  }
};

exports.attachToChild = () => start(process.argv[1] || "", true);

exports.attachToParent = () => {
  isParent = true;
  if (!/test-isolation[= ]none/.test(`${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`)) {
    // It shows that the runner started, even if it finds no file.
    const report = open(RUNNER);
    if (report) report.finish();
    return;
  }
  // The tests run in this process, whose stream was made before any preload.
  start("", false);
  if (!run) return;
  const onEvent = run.report.guarded(handle);
  const { emit } = EventEmitter.prototype;
  Readable.prototype.emit = function (type, test) {
    if (this.constructor.name === "TestsStream") onEvent(type, test);
    return emit.apply(this, arguments);
  };
};
