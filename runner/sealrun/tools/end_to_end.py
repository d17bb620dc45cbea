"""Playwright and Cypress: what they need in a sandbox, and the counts and failed tests in their output."""

from sealrun.model import regex as re
from sealrun.model.run import Counts
from sealrun.model.runtime import OUTPUT_FOLDER
from sealrun.tools.counts import read_counts
from sealrun.tools.failed_tests import read_failed_tests, short_name

# Debian's packages for Chromium and its driver.
BROWSER = ("chromium", "chromium-driver", "fonts-liberation", "python3-selenium")
ARTIFACTS = (OUTPUT_FOLDER, "test-results", "cypress/screenshots", "cypress/videos")
# The variables from which the suites take the server's address.
URL_VARIABLES = ("BASE_URL", "PLAYWRIGHT_TEST_BASE_URL", "CYPRESS_BASE_URL", "PYTEST_BASE_URL")
# Each Playwright wants its own download, at a path that differs by release. These make it say where.
_ASK_NODE = """
const name = ["@playwright/test", "playwright", "playwright-core"].find(each => {
  try { return require(each) } catch { return false }
})
const { chromium } = require(name)
console.log("exist at " + chromium.executablePath())
chromium.launch().then(browser => browser.close(), error => console.log(error.message))
"""
_ASK_PYTHON = """
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    print("exist at", playwright.chromium.executable_path)
    playwright.chromium.launch().close()
"""
BROWSER_QUERIES = (("node", "-e", _ASK_NODE), ("python", "-c", _ASK_PYTHON))
BROWSER_MISSING = re.compile(r"Executable doesn't exist at|Cypress binary is missing|No version of Cypress")
_PLAYWRIGHT = re.compile(r"(?m)^  (\d{1,9}) (passed|failed|flaky|skipped|interrupted|did not run)(?: \(.*\))?$")
_FAILED = re.compile(r"(?m)^  \d+ failed\n((?:    \S.*\n)+)")
_CYPRESS = re.compile(r"(?m)^ *│ (Passing|Failing|Pending|Skipped): +(\d{1,9}) +│$")
_NONE = re.compile(r"(?m)^Error: No tests found|Can't run because no spec files were found")


def read_suite(log: str) -> tuple[Counts | None, tuple[str, ...]]:
    tally = [(word, int(count)) for count, word in _PLAYWRIGHT.findall(log)]
    tally += [(word, int(count)) for word, count in _CYPRESS.findall(log)]
    names = [line.strip(" ─") for block in _FAILED.findall(log) for line in block.splitlines()]
    failed = tuple(map(short_name, names)) or read_failed_tests(log)
    if not tally:
        others = read_counts(log)
        return (sum(others, Counts()) if others or _NONE.search(log) else None), failed
    passed = sum(count for word, count in tally if word in ("passed", "flaky", "Passing"))
    wrong = sum(count for word, count in tally if word in ("failed", "interrupted", "Failing"))
    return Counts(passed, wrong, sum(count for _, count in tally) - passed - wrong), failed
