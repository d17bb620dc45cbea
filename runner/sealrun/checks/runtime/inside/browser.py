"""Loads pages in Debian's Chromium, for screenshots and for what they log."""

from __future__ import annotations

import base64
import importlib
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .record import Record, excerpt
from .web import Address

CHROMIUM = "/usr/bin/chromium"
_HEIGHT, _TALLEST = 800, 8000
_SETTLING_SECONDS = 0.5


def _open_browser(patience: float) -> Any:
    webdriver = importlib.import_module("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    # The container is the sandbox: Chromium's own needs capabilities that it has dropped.
    for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--hide-scrollbars"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.unhandled_prompt_behavior = "dismiss"
    browser = webdriver.Chrome(options=options, service=webdriver.ChromeService("/usr/bin/chromedriver"))
    browser.set_page_load_timeout(patience)
    return browser


def photograph(address: Address, launch: Mapping[str, Any], folder: Path, record: Record) -> None:
    trouble = importlib.import_module("selenium.common").TimeoutException
    folder.mkdir(exist_ok=True)
    browser = _open_browser(address.patience)
    try:
        for number, path in enumerate(launch["pages"], 1):
            reply = address.ask(path, headers={"accept": "text/html"})
            for width in launch["widths"]:
                started = time.monotonic()
                name = f"page{number}-{re.sub(r'[^A-Za-z0-9]+', '-', path).strip('-')[:60] or 'root'}-{width}.png"
                faults = (
                    []
                    if reply.status and reply.status < 400
                    else [f"the status is {reply.status}" if reply.status else reply.text]
                )
                try:
                    (folder / name).write_bytes(_screenshot(browser, address.url + path, width))
                    faults += _read_console(browser.get_log("browser"), address, path, record)
                except trouble:
                    faults.append(f"it did not load in {address.patience:.0f} s")
                seconds = time.monotonic() - started
                record.answer(
                    f"{path} at {width} px",
                    "wrong" if faults else "ok",
                    reply.status,
                    seconds,
                    "; ".join(faults[:3]) or name,
                )
                for fault in faults:
                    record.problem("page", f"{path}: {fault}")
    finally:
        browser.quit()


def _screenshot(browser: Any, url: str, width: int) -> bytes:
    size = {"width": width, "height": _HEIGHT, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get("about:blank")  # or a path that differs only after its # would not load anew
    browser.get(url)
    time.sleep(_SETTLING_SECONDS)
    height = browser.execute_cdp_cmd("Page.getLayoutMetrics", {})["cssContentSize"]["height"]
    clip = {"x": 0, "y": 0, "width": width, "height": min(max(height, _HEIGHT), _TALLEST), "scale": 1}
    shot = browser.execute_cdp_cmd("Page.captureScreenshot", {"clip": clip, "captureBeyondViewport": True})
    return base64.b64decode(shot["data"])


def _read_console(entries: Sequence[Mapping[str, str]], address: Address, path: str, record: Record) -> list[str]:
    """The uncaught errors. They fail the page, unless it also lacked a script that the sandbox keeps from it."""
    errors = [each for each in entries if each["level"] == "SEVERE" and "/favicon.ico" not in each["message"]]
    outside = [
        each
        for each in errors
        if each.get("source") == "network" and "net::ERR_" in each["message"] and address.url not in each["message"]
    ]
    excused = any(
        not re.search(r"\.(css|png|jpe?g|svg|gif|webp|woff2?|ttf)\b|/css2?\?", each["message"]) for each in outside
    )
    uncaught = []
    for entry in errors:
        message = excerpt(entry["message"].replace(address.url, ""), 300)
        if entry in outside:
            record.problem("outside", f"{path} asks for something outside the sandbox: {message}", "P3")
        elif entry.get("source") == "javascript" and "Uncaught" in message and not excused:
            uncaught.append(message)
        else:
            record.problem("console", f"{path}: console error: {message}", "P2")
    return uncaught
