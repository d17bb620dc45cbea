// Adds a reporter to Jasmine as the specs start, since helpers often clear the reporters before that.
"use strict";
const { quietly } = require("./node_environment.cjs");
const { open } = require("./node_report.cjs");

const OUTCOMES = { passed: "passed", failed: "failed" };

function reporterFor(report) {
  let remaining;
  // Older versions exit from a reporter that comes before this one.
  process.once("exit", () => remaining === 0 && report.finish());
  const add = (result, outcome) => {
    // Specs of several files interleave in a parallel run, so the groups come from the full name.
    const groups = result.fullName.slice(0, -result.description.length - 1);
    const file = /\/node_modules\//.test(result.filename) ? "" : result.filename;
    report.add(file, (groups ? [groups] : []).concat(result.description), outcome);
  };
  return {
    reporterCapabilities: { parallel: true },
    jasmineStarted: report.guarded((suite) => (remaining = suite.totalSpecsDefined)),
    specDone: report.guarded((result) => {
      remaining -= 1;
      add(result, OUTCOMES[result.status] || "skipped");
    }),
    suiteDone: report.guarded((result) => (result.failedExpectations || []).length && add(result, "failed")),
    jasmineDone: report.guarded(() => report.finish()),
  };
}

function addReporter(jasmine, report) {
  const { env, loadSpecs } = jasmine;
  if (!env) return jasmine.addReporter(reporterFor(report));
  // Jasmine 7 freezes `env`, so this is the last place to come in.
  jasmine.loadSpecs = function () {
    jasmine.loadSpecs = loadSpecs;
    const add = () => quietly(() => env.addReporter(reporterFor(report)));
    const loading = loadSpecs.apply(this, arguments);
    return loading && loading.then ? loading.then(add) : add();
  };
}

exports.attach = (loaded) => {
  const prototype = loaded.exports.prototype;
  const execute = prototype.execute;
  prototype.execute = function () {
    const report = open("jasmine");
    if (report) quietly(() => addReporter(this, report));
    return execute.apply(this, arguments);
  };
};
