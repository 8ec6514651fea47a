"""Driving a real Chromium, and noting everything that a page should not do."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest

LOCAL_SCHEMES = ("file", "data", "blob", "about")
LOOPBACK = ("127.0.0.1", "localhost", "::1")


@contextmanager
def chromium():
    """A headless browser. The test is skipped, saying why, where there is none."""
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path)
        try:
            yield browser
        finally:
            browser.close()


@dataclass
class Visit:
    """`errors` come from the console and from scripts; `outside` holds requests, all blocked, to
    anywhere but this machine."""

    page: object
    errors: list = field(default_factory=list)
    outside: list = field(default_factory=list)


def _is_local(url):
    parts = urlsplit(url)
    return parts.scheme in LOCAL_SCHEMES or parts.hostname in LOOPBACK


def swipe_up(page, pixels=300):
    """With a finger. A scripted click would scroll by itself, even where a visitor cannot."""
    size = page.viewport_size
    start = {"x": size["width"] // 2, "y": size["height"] - 60}
    touch = page.context.new_cdp_session(page)
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [start]})
    for moved in range(20, pixels, 20):
        points = [start | {"y": start["y"] - moved}]
        touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@contextmanager
def visit(browser, url, width=1100, height=900):
    page = browser.new_page(viewport={"width": width, "height": height}, has_touch=width < 500)
    seen = Visit(page)

    def block(route):
        seen.outside.append(route.request.url)
        route.abort()

    page.route(lambda address: not _is_local(address), block)
    page.on("websocket", lambda socket: _is_local(socket.url) or seen.outside.append(socket.url))
    page.on("console", lambda line: line.type == "error" and seen.errors.append(line.text))
    page.on("pageerror", lambda error: seen.errors.append(str(error)))
    try:
        page.goto(url)
        yield seen
    finally:
        page.close()
