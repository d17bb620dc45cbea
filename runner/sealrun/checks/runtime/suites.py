"""A project's Playwright or Cypress suite."""

import json
import shlex
from dataclasses import dataclass

from sealrun.languages.node.install import find_manager
from sealrun.languages.topics.project import ProjectContext, lines
from sealrun.model import regex as re
from sealrun.model.runtime import OUTPUT_FOLDER
from sealrun.tools.files import matching, relative
from sealrun.tools.package_json import package_at

BROWSER = ("chromium", "chromium-driver", "fonts-liberation", "python3-selenium")
_CYPRESS_NEEDS = ("libgtk-3-0t64", "libnotify4", "libxss1", "libxtst6", "xauth", "xvfb")
ARTIFACTS = (OUTPUT_FOLDER, "test-results", "cypress/screenshots", "cypress/videos")
# The project's settings, less the browsers and the video recorder that only Playwright's own download has.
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


@dataclass(frozen=True)
class Suite:
    command: str
    origin: str
    packages: tuple[str, ...] = BROWSER
    # Its settings start the server themselves.
    has_server: bool = False


def find_suite(survey: ProjectContext) -> Suite | None:
    tree, directory = survey.tree, survey.directory
    dependencies, manager = package_at(tree, directory).dependencies, find_manager(survey)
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
                settings or survey.path("package.json"),
                has_server=has_server,
            )
    if "cypress" in dependencies and (found := matching(tree, directory, "cypress.config.*", "cypress.json")):
        return Suite(manager.tool("cypress run --browser chromium"), found[0], (*BROWSER, *_CYPRESS_NEEDS))
    return None
