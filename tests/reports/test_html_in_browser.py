import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from sealrun.model.run import Finding
from sealrun.reports import html_logs
from sealrun.reports.formats.html import html
from sealrun.reports.links import Links
from tests.reports.runs import Runs, rendered

pytestmark = pytest.mark.browser

# Playwright chooses the sandbox flag, and makes an empty profile.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "Chromium is not on PATH. Install it, or run scripts/test, which does."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path / "run")


@pytest.fixture
def show(browser, tmp_path):
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))

    def open_report(run, fragment=""):
        (tmp_path / "report.html").write_text(rendered(html, run, Links()), encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri() + fragment)
        return page

    yield open_report
    page.close()
    assert not problems


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def test_a_finding_leads_to_its_coloured_log_line(runs, show):
    page = show(runs.eventful())
    assert page.inner_text("#verdict") == "Fail"
    assert page.locator("h2").first.inner_text() == "Failures"
    assert page.inner_text(".finding .culprit .text") == "two"
    page.select_option("#log-choice", "log-steady")
    page.click("text=log line 2")
    expect(page.locator(".target .text")).to_have_text("sum is off")
    expect(page.locator(".target")).to_be_in_viewport()
    assert style(page.locator(".target .fg1"), "color") != style(page.locator("body"), "color")


def test_the_theme_follows_the_system_until_it_is_switched(runs, show):
    page = show(runs.run(runs.check()))
    light = style(page.locator("body"), "backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert style(page.locator("body"), "backgroundColor") != light
    page.click("#theme")
    assert style(page.locator("body"), "backgroundColor") == light


def test_a_long_log_is_searched_whole_and_drawn_in_part(runs, show):
    log = "".join(f"\x1b[32mok\x1b[0m case {number}.\n" for number in range(1, 100_001))
    page = show(runs.run(runs.check(log=log), runs.check("lint", log="OK CASE 77777.")), "#log-tests-L99999")
    expect(page.locator(".target .text")).to_have_text("ok case 99999.")
    expect(page.locator(".target")).to_be_in_viewport()
    page.keyboard.press("/")
    page.keyboard.insert_text("ok case 77777.")
    expect(page.locator("#matches")).to_have_text("1 of 2")
    assert page.locator(".target mark").all_text_contents() == ["ok", " case 77777."]
    page.evaluate("document.getElementById('screen').scrollBy(0, -500)")
    expect(page.locator("#rows a[href='#log-tests-L77715']")).to_be_attached()
    numbers = [int(each) for each in page.locator("#rows .number").all_text_contents()]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert page.locator("*").count() < 1500
    page.keyboard.press("Enter")
    expect(page.locator("#log-choice")).to_have_value("log-lint")


def test_lines_keep_their_numbers_after_a_gap(runs, show, monkeypatch):
    monkeypatch.setattr(html_logs, "MOST_LINES", 5)
    log = "".join(f"line {number}\n" for number in range(1, 31))
    check = runs.check(status="failed", log=log, findings=(Finding("a", 1, None, "error", "m", 28),))
    page = show(runs.run(check, verdict="fail"), "#log-tests-L28")
    assert page.text_content(".target") == page.text_content("#failures .culprit") == "28line 28"
    assert page.inner_text(".gap") == "20 lines are only in the log file"


def test_hostile_text_stays_text(runs, show):
    text = """</script></style><!--"'><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>"""
    page = show(runs.saying(text))
    assert (page.title()[:13], page.locator("img").count()) == ("sealrun: fail", 0)
    assert {page.text_content(each) for each in (".subject", ".message", "#rows .text", ".culprit .text")} == {text}


def test_the_policy_stops_a_script_that_got_in(runs, show, tmp_path):
    page, file = show(runs.run(runs.check())), tmp_path / "report.html"
    file.write_bytes(file.read_bytes().replace(b"<main>", b"<main><script>document.title='ran'</script>"))
    page.reload()
    assert (page.locator("main script").count(), page.title()[:13]) == (1, "sealrun: pass")


def test_an_altered_log_says_so(runs, show):
    run = runs.run(runs.check(status="failed"), verdict="fail")
    runs.log("tests", "all is well\n")
    expect(show(run).locator(".fault:visible")).to_contain_text("does not match its SHA-256")
