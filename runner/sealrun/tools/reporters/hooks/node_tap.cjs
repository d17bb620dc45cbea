// Reads the TAP that a test file writes for the `tap` command. Every version of node-tap keeps to that format.
"use strict";
const { open } = require("./node_report.cjs");

const SUBTEST = /^( *)# Subtest(?:: (.*))?$/;
const POINT = /^( *)(not )?ok \d+(?: - | |$)(.*)$/;
const EXCUSE = /(?:^|\s)# (?:SKIP|TODO)\b/i;

function addTests(report, file, lines) {
  // Only subtests count. An assertion's name often holds the values that it compared.
  const started = [];
  let outcome = "skipped";
  let endOfDetails = "";
  for (const line of lines) {
    const [subtest, point] = [SUBTEST.exec(line), POINT.exec(line)];
    if (endOfDetails) {
      if (line === endOfDetails) endOfDetails = "";
    } else if (/^ +---$/.test(line)) {
      endOfDetails = line.replace("---", "...");
    } else if (subtest) {
      started.push({ indent: subtest[1].length, title: subtest[2] || "" });
    } else if (point) {
      const last = started[started.length - 1];
      const result = EXCUSE.test(point[3]) ? "skipped" : point[2] ? "failed" : "passed";
      if (last && point[1].length <= last.indent) {
        report.add(file, started.map((each) => each.title), last.isEmpty ? "skipped" : result);
        started.pop();
      } else if (!last && result !== "skipped" && outcome !== "failed") {
        outcome = result;
      }
    } else if (started.length && /^ +1\.\.0 # SKIP/i.test(line)) {
      started[started.length - 1].isEmpty = true;
    }
  }
  // For the assertions outside any subtest.
  if (outcome !== "skipped") report.add(file, [], outcome);
}

exports.attach = () => {
  const report = open("tap");
  if (!report) return;
  const [file, chunks, write] = [process.argv[1], [], process.stdout.write];
  const keep = report.guarded((chunk) => chunks.push(Buffer.from(chunk)));
  process.stdout.write = function (chunk) {
    keep(chunk);
    return write.apply(this, arguments);
  };
  const end = report.guarded(() => {
    const lines = Buffer.concat(chunks).toString().split("\n");
    const hasPlan = lines.some((line) => /^1\.\.\d/.test(line));
    if (!hasPlan && lines.some((line) => SUBTEST.test(line) || POINT.test(line))) return;
    addTests(report, file, lines);
    if (process.exitCode && !report.rows.some((each) => each.outcome === "failed")) report.add(file, [], "failed");
    report.finish();
  });
  // tap writes its last lines in a listener of its own, which is added later than any of ours could be.
  const emit = process.emit;
  process.emit = function (event) {
    const result = emit.apply(this, arguments);
    if (event === "exit") end();
    return result;
  };
};
