// Adds a reporter to those that Jest's settings and flags come to. This file is also that reporter.
"use strict";
const { readFileSync } = require("fs");
const { quietly } = require("./node_environment.cjs");
const { open } = require("./node_report.cjs");

const OUTCOMES = { passed: "passed", failed: "failed" };
const RUNS_NOTHING = ["listTests", "showConfig", "clearCache", "collectTests", "watch", "watchAll"];
let report;

// Before Jest 30, a result does not say that its test is expected to fail. Only the source does.
function failingTitles(file) {
  const source = quietly(() => readFileSync(file, "utf8")) || "";
  const pattern = /\.failing\s*\(\s*(['"`])((?:\\.|(?!\1)[^\\\n])*)\1/g;
  const titles = new Set();
  for (let found; (found = pattern.exec(source)); ) titles.add(found[2].replace(/\\(.)/g, "$1"));
  return titles;
}

function addFile(result) {
  const project = result.displayName && (result.displayName.name || result.displayName);
  const start = project ? [`[${project}]`] : [];
  const failing = result.testResults.some((each) => !("failing" in each)) && failingTitles(result.testFilePath);
  for (const test of result.testResults) {
    const isFailing = test.status === "passed" && (test.failing || (failing && failing.has(test.title)));
    const outcome = (!isFailing && OUTCOMES[test.status]) || "skipped";
    report.add(result.testFilePath, start.concat(test.ancestorTitles, test.title), outcome);
  }
  if (result.testExecError) report.add(result.testFilePath, [], "failed");
}

class Reporter {
  onRunComplete(_contexts, results) {
    if (!report) return;
    report.guarded(() => {
      results.testResults.forEach(addFile);
      if (results.testResults.length >= results.numTotalTestSuites || results.numFailedTestSuites) report.finish();
    })();
  }
}

function withReporter(configs, argv) {
  if (RUNS_NOTHING.some((name) => argv[name] || configs.globalConfig[name])) return configs;
  const opened = open("jest");
  if (!opened) return configs;
  report = opened;
  // Jest chooses its plain reporter for a coding agent only where none is named, and no sandbox looks like one.
  const reporters = (configs.globalConfig.reporters || [["default", {}]]).concat([[__filename, {}]]);
  const globalConfig = Object.freeze(Object.assign({}, configs.globalConfig, { reporters }));
  return Object.assign({}, configs, { globalConfig });
}

Reporter.attach = (loaded) => {
  const original = loaded.exports.readConfigs;
  if (!original) return;
  loaded.exports.readConfigs = function (argv) {
    // Other tools read Jest's settings too.
    const caller = quietly(() => require("./node_report.cjs").frames()[0].file);
    const configs = original.apply(this, arguments);
    if (!/\/(@jest\/core|jest-cli)\//.test(caller)) return configs;
    const extend = (found) => quietly(() => withReporter(found, argv)) || found;
    return configs.then ? configs.then(extend) : extend(configs);
  };
};

module.exports = Reporter;
