"""Finds a project's Playwright or Cypress suite."""

import json
import shlex

from sealrun.languages.node.install import find_manager
from sealrun.languages.topics.project import ProjectContext, lines
from sealrun.languages.topics.runtime import Suite
from sealrun.model import regex as re
from sealrun.model.runtime import OUTPUT_FOLDER
from sealrun.tools.end_to_end import BROWSER
from sealrun.tools.files import matching, relative
from sealrun.tools.package_json import package_at

_CYPRESS_NEEDS = ("libgtk-3-0t64", "libnotify4", "libxss1", "libxtst6", "xauth", "xvfb")
# The project's settings, without the browsers and the video recorder that only Playwright's own download has.
_SETTINGS = """const base = IMPORTED
const url = process.env.PLAYWRIGHT_TEST_BASE_URL
const at = (given) => (url && given ? new URL(new URL(given).pathname, url).href : url || given)
const own = (use = {}) => ({ ...use, channel: undefined, video: "off", baseURL: at(use.baseURL ?? base.use?.baseURL) })
const isChromium = ({ use }) => {
  const all = { ...base.use, ...use }
  return (all.browserName ?? all.defaultBrowserType ?? "chromium") === "chromium"
}
const projects = base.projects?.filter(isChromium).map((each) => ({ ...each, use: own(each.use) }))
const use = { ...own(base.use), screenshot: "on", trace: "retain-on-failure" }
if (base.use?.trace === "on") use.trace = "on"
export default { ...base, use, ...(projects && { projects }), webServer: url ? undefined : base.webServer }"""


def find_suite(project: ProjectContext) -> Suite | None:
    tree, directory = project.tree, project.directory
    dependencies, manager = package_at(tree, directory).dependencies, find_manager(project)
    if not {"@playwright/test", "playwright"}.isdisjoint(dependencies):
        settings = next(iter(matching(tree, directory, "playwright.config.*")), None)
        if settings or "@playwright/test" in dependencies:
            name = relative(settings, directory) if settings else ""
            ending = name.rpartition(".")[2].replace("cjs", "js").replace("cts", "ts") or "js"
            file = f".sealrun.playwright.{ending}"
            head = f"import given from {json.dumps(f'./{name}')}\n" if name else ""
            text = head + _SETTINGS.replace("IMPORTED", "given.default ?? given" if name else "{}")
            run = manager.tool(f"playwright test --config {file} --reporter list --output {OUTPUT_FOLDER}")
            has_server = bool(re.search(r"(?m)^[^/\n]*\bwebServer\b", tree.text(settings or "")))
            return Suite(
                lines(f"echo {shlex.quote(text)} > {file}", run),
                settings or project.path("package.json"),
                has_server=has_server,
            )
    if "cypress" in dependencies and (found := matching(tree, directory, "cypress.config.*", "cypress.json")):
        return Suite(manager.tool("cypress run --browser chromium"), found[0], (*BROWSER, *_CYPRESS_NEEDS))
    return None
