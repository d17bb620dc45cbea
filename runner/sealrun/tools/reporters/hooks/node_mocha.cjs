// Listens to the events of Mocha's runner, as its reporters do.
"use strict";
const { quietly } = require("./node_environment.cjs");
const { exitCaller, open } = require("./node_report.cjs");

const runs = new WeakMap();

// It starts as the files are loaded, since the code under test may exit even then.
function runOf(mocha) {
  const known = runs.get(mocha);
  if (known && known.report.isOpen) return known;
  const report = open("mocha");
  if (!report) return undefined;
  const run = { report, rows: new Map() };
  runs.set(mocha, run);
  mocha.suite.on("pre-require", (_context, file) => (run.loading = file));
  mocha.suite.on("post-require", () => (run.loading = undefined));
  process.once("exit", report.guarded((code) => atExit(run, code)));
  return run;
}

function atExit({ report, runner, rows, loading }, code) {
  if (runner) {
    // Many suites end the process in their last hook.
    if (runner.total && rows.size >= runner.total) report.finish();
  } else if (loading && code) {
    report.add(loading, [], "failed");
    report.finish();
  } else if (!loading && !exitCaller()) {
    report.discard();
  }
}

function titlesOf(test) {
  if (test.titlePath) return test.titlePath();
  return test.root || !test.parent ? [] : titlesOf(test.parent).concat(test.title);
}

function listen(run, runner, isDry) {
  const { report, rows } = run;
  const record = (outcome) =>
    report.guarded((test) => {
      // A test can fail after it has passed, as when it calls `done` twice.
      if (!rows.has(test)) rows.set(test, report.add(test.file, titlesOf(test), outcome));
      else if (outcome === "failed") rows.get(test).outcome = outcome;
    });
  run.runner = runner;
  runner.on("pass", record(isDry ? "skipped" : "passed"));
  runner.on("fail", record("failed"));
  runner.on("pending", record("skipped"));
}

exports.attach = (loaded) => {
  const prototype = loaded.exports.prototype;
  for (const name of ["loadFiles", "loadFilesAsync"].filter((each) => prototype[each])) {
    const load = prototype[name];
    prototype[name] = function () {
      quietly(() => runOf(this));
      return load.apply(this, arguments);
    };
  }
  const start = prototype.run;
  prototype.run = function (done) {
    const run = quietly(() => runOf(this));
    if (!run) return start.apply(this, arguments);
    const runner = start.call(this, function () {
      run.report.finish();
      return done && done.apply(this, arguments);
    });
    // No test starts before the next turn of the event loop.
    run.report.guarded(() => listen(run, runner, this.options.dryRun))();
    return runner;
  };
};
