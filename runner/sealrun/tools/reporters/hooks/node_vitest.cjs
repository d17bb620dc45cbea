// Listens to what Vitest tells its reporters. `--reporter` would replace the project's own, and Vitest's class is in an
// ES module that not every version exports, so a loader hook hands it over.
"use strict";
const Module = require("module");
const { pathToFileURL } = require("url");
const { quietly } = require("./node_environment.cjs");
const { open } = require("./node_report.cjs");

const OUTCOMES = { pass: "passed", fail: "failed" };

// With the class named `Vitest`, its module is given one more line at the end.
function extended(url, loaded) {
  if (!/\/vitest\/dist\//.test(url) || loaded.format !== "module" || !loaded.source) return loaded;
  const source = Buffer.from(loaded.source).toString();
  if (!/^class Vitest \{/m.test(source)) return loaded;
  return Object.assign({}, loaded, { source: `${source}\n;process.emit("sealrun:vitest", Vitest);` });
}

function addTask(report, file, titles, task) {
  const state = task.result && task.result.state;
  if (!task.tasks) {
    report.add(file, titles, (!(task.fails && state === "pass") && OUTCOMES[state]) || "skipped");
    return;
  }
  for (const each of task.tasks) addTask(report, file, titles.concat(each.name), each);
  // It did not load, or one of its hooks failed.
  if (state === "fail" && (task.result.errors || []).length) report.add(file, titles, "failed");
}

function follow(vitest) {
  const report = open("vitest");
  if (!report) return undefined;
  let hasStarted = false;
  // With no test files, older versions exit without a word to their reporters.
  process.once("exit", () => hasStarted || report.finish());
  return report.guarded((event) => {
    if (event === "onPathsCollected" || event === "onTestRunStart") hasStarted = true;
    if (event !== "onFinished" && event !== "onTestRunEnd") return;
    for (const file of vitest.state.getFiles()) {
      addTask(report, file.filepath, file.projectName ? [`[${file.projectName}]`] : [], file);
    }
    report.finish();
  });
}

function patch(Vitest) {
  const listeners = new WeakMap();
  const tell = Vitest.prototype.report;
  Vitest.prototype.report = function (event) {
    quietly(() => {
      const runsTests = this.mode !== "benchmark" && !this.config.mergeReports;
      if (event === "onInit" && runsTests) listeners.set(this, follow(this));
      if (listeners.get(this)) listeners.get(this)(event);
    });
    return tell.apply(this, arguments);
  };
}

exports.attach = () => {
  process.once("sealrun:vitest", (Vitest) => quietly(() => patch(Vitest)));
  // Node 25 deprecates `register`. Before that, `registerHooks` does not work beside a project's own loader.
  if (parseInt(process.versions.node, 10) >= 25) {
    Module.registerHooks({ load: (url, context, next) => extended(url, next(url, context)) });
  } else if (Module.register) {
    const hooks = `${extended}
      export const load = async (url, context, next) => extended(url, await next(url, context));`;
    Module.register(`data:text/javascript,${encodeURIComponent(hooks)}`, pathToFileURL(__filename));
  } else {
    // This Node cannot tell which tests run. That is not the project's fault, so it gets a report that lists none.
    const report = open("vitest");
    if (report) process.once("exit", () => report.finish());
  }
};
