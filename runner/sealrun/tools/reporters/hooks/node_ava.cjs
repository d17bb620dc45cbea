// Listens to the changes of state that AVA's reporters print.
"use strict";
const { realpathSync } = require("fs");
const { pathToFileURL } = require("url");
const { quietly } = require("./node_environment.cjs");
const { open } = require("./node_report.cjs");

const FILE_FAILURES = /^(hook-failed|internal-error|process-exit|uncaught-exception|unhandled-rejection|worker-failed)$/;

function record(report, event) {
  const add = (outcome) => report.add(event.testFile, [event.title], outcome);
  if (event.type === "test-passed") add(event.knownFailing ? "skipped" : "passed");
  else if (event.type === "test-failed") add("failed");
  else if (event.type === "selected-test" && (event.skip || event.todo)) add("skipped");
  else if (FILE_FAILURES.test(event.type)) report.add(event.testFile, [], "failed");
}

function patch(RunStatus) {
  const prototype = RunStatus.prototype;
  const { emitStateChange, observeWorker, suggestExitCode } = prototype;
  let report;
  prototype.observeWorker = function () {
    report = report || open("ava");
    return observeWorker.apply(this, arguments);
  };
  prototype.emitStateChange = function (event) {
    if (report) report.guarded(record)(report, event);
    return emitStateChange.apply(this, arguments);
  };
  prototype.suggestExitCode = function () {
    report = report || open("ava");
    if (report) report.finish();
    return suggestExitCode.apply(this, arguments);
  };
}

exports.attach = (program) => {
  const folder = realpathSync(program).replace(/\/(entrypoints\/)?cli\.m?js$/, "");
  const file = `${folder}/lib/run-status.js`;
  // Not before Yarn's preload has run, or the project's loaders are in place.
  setImmediate(() => {
    import(pathToFileURL(file)).then((loaded) => quietly(() => patch(loaded.default)), () => {});
  });
};
