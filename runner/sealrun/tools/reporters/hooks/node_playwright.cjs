// A reporter that Playwright adds to the project's own, when PW_TEST_REPORTER names it.
"use strict";
const { open } = require("./node_report.cjs");

function outcomeOf(test) {
  const last = test.results[test.results.length - 1];
  if (!last || last.status === "skipped") return "skipped";
  if (last.status !== test.expectedStatus) return "failed";
  return last.status === "passed" ? "passed" : "skipped";
}

class Reporter {
  constructor() {
    delete process.env.PW_TEST_REPORTER;
    this.report = open("playwright");
  }

  printsToStdio() {
    return false;
  }

  onBegin(_config, suite) {
    this.suite = suite;
  }

  onEnd() {
    const { report, suite } = this;
    if (!report) return;
    report.guarded(() => {
      for (const test of suite ? suite.allTests() : []) {
        const [, project, , ...titles] = test.titlePath();
        report.add(test.location.file, (project ? [`[${project}]`] : []).concat(titles), outcomeOf(test));
      }
      report.finish();
    })();
  }
}

Reporter.attach = () => {
  if (process.argv[2] === "test" && !process.env.PW_TEST_REPORTER) process.env.PW_TEST_REPORTER = __filename;
};

module.exports = Reporter;
