// Every Node process of a step loads this first. It waits for a test runner to appear, and then loads that runner's hook.
// These hooks keep to the syntax of Node 8, the first that reads NODE_OPTIONS.
"use strict";
const EventEmitter = require("events");
const Module = require("module");
const environment = require("./node_environment.cjs");

// By the file that a runner loads: the hook that gets its exports.
const MODULES = [
  [/\/jest-config\/build\/index\.js$/, "jest"],
  [/\/mocha\/lib\/mocha\.c?js$/, "mocha"],
  [/\/jasmine\/lib\/(jasmine|parallel_runner)\.js$/, "jasmine"],
  [/\/tape\/lib\/results\.js$/, "tape"],
];
// By the script that the process runs, for runners that are ES modules or that load reporters by name.
const PROGRAMS = [
  [/\/(vitest(\.mjs)?|vitest\/dist\/cli\.m?js)$/, "vitest"],
  [/\/(\.bin\/ava|ava\/(entrypoints\/)?cli\.m?js)$/, "ava"],
  [/\/(\.bin\/playwright|(playwright|@playwright\/test)\/cli\.js)$/, "playwright"],
];

function attach(table, file, subject) {
  const found = table.find((each) => each[0].test(file));
  if (found) environment.quietly(() => require(`./node_${found[1]}.cjs`).attach(subject));
}

function isMainThread() {
  return Module.builtinModules.indexOf("worker_threads") < 0 || require("worker_threads").isMainThread;
}

function watchModules() {
  const load = Module.prototype.load;
  Module.prototype.load = function (file) {
    const result = load.apply(this, arguments);
    attach(MODULES, file, this);
    return result;
  };
}

// node:test tells its reporters everything through one stream, but has no call that hands it out.
function watchForTestsStream() {
  const init = EventEmitter.init;
  EventEmitter.init = function () {
    const result = init.apply(this, arguments);
    if (this.constructor && this.constructor.name === "TestsStream") {
      environment.quietly(() => require("./node_test.cjs").listen(this));
    }
    return result;
  };
}

environment.quietly(() => {
  if (!isMainThread()) return;
  const program = process.argv[1] || "";
  // Next.js joins two `--require` options into one as it starts its workers.
  if (/\/bin\/next$|\/\.bin\/next$/.test(program)) return environment.hide();
  environment.keep();
  watchModules();
  watchForTestsStream();
  if (process.execArgv.indexOf("--test") >= 0) require("./node_test.cjs").attachToParent();
  else if (process.env.NODE_TEST_CONTEXT) require("./node_test.cjs").attachToChild();
  else if (process.env.TAP === "1" && process.env.TAP_CHILD_ID) require("./node_tap.cjs").attach();
  else attach(PROGRAMS, program, program);
});
