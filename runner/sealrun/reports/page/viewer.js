"use strict";
// Only the rows in view exist as elements, so a long log costs no layout. Text is never parsed as markup.

const ROW_HEIGHT = 20;
const SPARE_ROWS = 40;
const MOST_MARKS_IN_A_ROW = 200;
const byId = (id) => document.getElementById(id);

byId("theme").addEventListener("click", () => {
  const settings = document.documentElement.dataset;
  const shown = settings.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  settings.theme = shown === "dark" ? "light" : "dark";
});

// A line is a string, or a flat list that alternates CSS classes and text.
const textOf = (line) => (typeof line === "string" ? line : line.filter((_, index) => index % 2).join(""));

class Log {
  constructor(anchor) {
    const { head, leftOut, tail } = JSON.parse(byId(`data-${anchor}`).textContent);
    this.anchor = anchor;
    this.leftOut = leftOut;
    this.gapRow = leftOut ? head.length : Infinity;
    this.lines = head.concat(leftOut ? [""] : [], tail);
  }

  numberOf(row) {
    return row < this.gapRow ? row + 1 : row + this.leftOut;
  }

  rowOf(number) {
    const row = number <= this.gapRow ? number - 1 : Math.max(this.gapRow, number - this.leftOut);
    return Math.max(0, Math.min(row, this.lines.length - 1));
  }

  matches(pattern) {
    this.texts ??= this.lines.map(textOf);
    const found = [];
    this.texts.forEach((text, row) => text.search(pattern) >= 0 && found.push({ log: this, row }));
    return found;
  }
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// A match may cross colours, so each span takes its own part of it.
function paint(line, pattern) {
  const spans = typeof line === "string" ? ["", line] : line;
  const found = pattern ? [...textOf(line).matchAll(pattern)].slice(0, MOST_MARKS_IN_A_ROW) : [];
  const painted = element("span", "text");
  for (let index = 0, offset = 0; index < spans.length; index += 2) {
    const text = spans[index + 1];
    const span = element("span", spans[index]);
    let done = 0;
    for (const match of found) {
      const start = Math.max(match.index - offset, 0);
      const end = Math.min(match.index + match[0].length - offset, text.length);
      if (start >= end) continue;
      span.append(text.slice(done, start), element("mark", "", text.slice(start, end)));
      done = end;
    }
    span.append(text.slice(done));
    painted.append(span);
    offset += text.length;
  }
  return painted;
}

class Viewer {
  logs = new Map();
  screen = byId("screen");
  choice = byId("log-choice");
  anchors = [...this.choice.options].map((option) => option.value);
  pattern = null;
  hits = [];
  hit = 0;

  log(anchor) {
    if (!this.logs.has(anchor)) this.logs.set(anchor, new Log(anchor));
    return this.logs.get(anchor);
  }

  show(log, row = null) {
    this.shown = log;
    this.target = row;
    this.choice.value = log.anchor;
    for (const proof of document.querySelectorAll(".proof")) proof.hidden = proof.dataset.log !== log.anchor;
    byId("sheet").style.height = `${log.lines.length * ROW_HEIGHT}px`;
    const top = (row ?? 0) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.screen;
    const inView = top >= scrollTop && top + 2 * ROW_HEIGHT <= scrollTop + clientHeight;
    this.screen.scrollTo(0, inView ? scrollTop : top - clientHeight / 3);
    byId("rows").replaceChildren();
    this.draw();
  }

  // Rows that stay in view are kept, and so is a selection in them.
  draw() {
    const rows = byId("rows");
    const top = Math.floor(this.screen.scrollTop / ROW_HEIGHT);
    const first = Math.max(0, top - SPARE_ROWS);
    const end = Math.min(this.shown.lines.length, top + Math.ceil(this.screen.clientHeight / ROW_HEIGHT) + SPARE_ROWS);
    for (const row of [...rows.children]) if (row.index < first || row.index >= end) row.remove();
    for (let index = (rows.firstChild?.index ?? end) - 1; index >= first; index--) rows.prepend(this.row(index));
    for (let index = (rows.lastChild?.index ?? end) + 1; index < end; index++) rows.append(this.row(index));
    rows.style.top = `${first * ROW_HEIGHT}px`;
  }

  row(index) {
    const log = this.shown;
    const row = element("div", index === this.target ? "row target" : "row");
    row.index = index;
    if (index === log.gapRow) {
      row.append(element("span", "number"), element("span", "gap", `${log.leftOut} lines are only in the log file`));
      return row;
    }
    const number = element("a", "number", log.numberOf(index));
    number.href = `#${log.anchor}-L${log.numberOf(index)}`;
    row.append(number, paint(log.lines[index], this.pattern));
    return row;
  }

  follow(hash) {
    const [, anchor, number] = /^#(.*?)(?:-L(\d+))?$/.exec(hash) ?? [];
    if (!this.anchors.includes(anchor)) return;
    const log = this.log(anchor);
    this.show(log, number ? log.rowOf(Number(number)) : null);
    byId("logs").scrollIntoView({ block: "nearest" });
  }

  search(query) {
    this.pattern = query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi") : null;
    this.hits = query ? this.anchors.flatMap((anchor) => this.log(anchor).matches(this.pattern)) : [];
    this.hit = Math.max(0, this.hits.findIndex((hit) => hit.log === this.shown));
    this.step(0);
  }

  step(by) {
    if (!this.hits.length) {
      byId("matches").value = this.pattern ? "no match" : "";
      byId("rows").replaceChildren();
      this.draw();
      return;
    }
    this.hit = (this.hit + by + this.hits.length) % this.hits.length;
    byId("matches").value = `${this.hit + 1} of ${this.hits.length}`;
    this.show(this.hits[this.hit].log, this.hits[this.hit].row);
    const mark = document.querySelector(".target mark");
    if (mark && mark.offsetLeft + mark.offsetWidth > this.screen.clientWidth) {
      this.screen.scrollLeft = mark.offsetLeft - this.screen.clientWidth / 2;
    }
  }
}

if (byId("screen")) {
  const viewer = new Viewer();
  const search = byId("search");
  viewer.screen.addEventListener("scroll", () => viewer.draw());
  viewer.choice.addEventListener("change", () => viewer.show(viewer.log(viewer.choice.value)));
  search.addEventListener("input", () => viewer.search(search.value));
  search.addEventListener("keydown", (event) => event.key === "Enter" && viewer.step(event.shiftKey ? -1 : 1));
  byId("next").addEventListener("click", () => viewer.step(1));
  byId("previous").addEventListener("click", () => viewer.step(-1));
  addEventListener("resize", () => viewer.draw());
  addEventListener("hashchange", () => viewer.follow(location.hash));
  // A link to the place that the address already names changes no hash.
  addEventListener("click", (event) => {
    if (event.target.closest("a")?.getAttribute("href") === location.hash) viewer.follow(location.hash);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  viewer.show(viewer.log(viewer.choice.value));
  viewer.follow(location.hash);
}
