// Hands the preload on to child processes, until a runner starts: tests see the variables as the project set them.
"use strict";
const fs = require("fs");

const OPTION = `--require ${__dirname}/node_preload.cjs`;
const WRAPPERS = require("path").resolve(__dirname, "../node-bin");
// With these, Node may refuse to load the preload.
const FORBIDDING = /--(experimental-)?(permission|policy)|--build-snapshot/;
const isWrapped = fs.existsSync(`${WRAPPERS}/node`);
let hidden = false;

// A fault of ours costs the report, and never the command.
function quietly(work) {
  try {
    return work();
  } catch (error) {
    return undefined;
  }
}

function withoutOption(options) {
  return (options || "").replace(/ ?--require \S*\/node_preload\.cjs/g, "").trim();
}

function withoutWrappers(path) {
  return path.split(":").filter((each) => each !== WRAPPERS).join(":");
}

function disarm(env) {
  const options = withoutOption(env.NODE_OPTIONS);
  if (options) env.NODE_OPTIONS = options;
  else delete env.NODE_OPTIONS;
  if (env.PATH) env.PATH = withoutWrappers(env.PATH);
}

function arm(env) {
  env.NODE_OPTIONS = `${withoutOption(env.NODE_OPTIONS)} ${OPTION}`.trim();
  if (isWrapped && env.PATH) env.PATH = `${WRAPPERS}:${withoutWrappers(env.PATH)}`;
}

function armChild(options) {
  const env = {};
  for (const pair of options.envPairs) env[pair.slice(0, pair.indexOf("="))] = pair.slice(pair.indexOf("=") + 1);
  arm(env);
  if (FORBIDDING.test(`${options.args.join(" ")} ${env.NODE_OPTIONS}`)) {
    env.NODE_OPTIONS = withoutOption(env.NODE_OPTIONS);
  }
  options.envPairs = Object.keys(env).map((name) => `${name}=${env[name]}`);
}

// For a project that sets NODE_OPTIONS itself. Yarn puts its own `node` ahead of the wrapper, or starts Node by its path.
function keep() {
  if (!isWrapped) return;
  arm(process.env);
  const prototype = require("child_process").ChildProcess.prototype;
  const spawn = prototype.spawn;
  prototype.spawn = function (options) {
    if (!hidden) quietly(() => armChild(options));
    return spawn.apply(this, arguments);
  };
}

function hide() {
  hidden = true;
  disarm(process.env);
}

function show() {
  hidden = false;
  arm(process.env);
}

module.exports = { hide, keep, quietly, show };
