// Listens to the events of tape's tests.
"use strict";
const { quietly } = require("./node_environment.cjs");
const { frames, open } = require("./node_report.cjs");

const reports = new WeakMap();

function follow(report, test, file, groups) {
  let row;
  const isExcused = () => test._skip || test._todo;
  // Until it ends, it has not passed.
  test.once("prerun", report.guarded(() => (row = report.add(file, groups.concat(test.name), "skipped"))));
  test.on("test", report.guarded((inner) => follow(report, inner, file, groups.concat(test.name))));
  test.on("result", report.guarded((result) => {
    if (row && result.ok === false && !result.todo && !result.skip) row.outcome = "failed";
  }));
  test.once("end", report.guarded(() => {
    if (row && row.outcome !== "failed" && !isExcused()) row.outcome = "passed";
  }));
}

function reportOf(results) {
  if (!reports.has(results)) {
    const report = open("tape");
    reports.set(results, report);
    if (report) {
      results.once("done", () => report.finish());
      // tape itself fails the tests that an exit cuts short.
      results.once("fail", () => process.once("exit", () => report.finish()));
    }
  }
  return reports.get(results);
}

exports.attach = (loaded) => {
  const prototype = loaded.exports.prototype;
  const push = prototype.push;
  prototype.push = function (test) {
    quietly(() => {
      const report = reportOf(this);
      const caller = frames().find((each) => /^(file:)?\//.test(each.file) && !each.file.includes("/node_modules/"));
      if (report) follow(report, test, caller ? caller.file : "", []);
    });
    return push.apply(this, arguments);
  };
};
