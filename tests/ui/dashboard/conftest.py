import re
import shutil

import pytest

from tests.nodes.harness import PATIENCE_S

QUIET = ["--disable-background-networking", "--disable-gpu"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def context(browser):
    with browser.new_context(viewport={"width": 1024, "height": 768}) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        yield context


class Visit:
    """The dashboard of a running command, in a browser tab."""

    def __init__(self, context, command):
        found = command.until(lambda: re.search(r"Dashboard: (\S+)", command.err), "an address")
        self.url, self.page, self.fetched = found[1], context.new_page(), []
        self.command, self.errors = command, []
        self.page.on("request", lambda request: self.fetched.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(self.url)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.button(name).click()

    def see(self, text):
        self.command.until(self.page.get_by_text(text).count, text)

    def stop_is_in_view(self):
        self.page.evaluate("scrollTo(0, 5000)")
        return self.button("Stop").evaluate(
            """stop => {
                const box = stop.getBoundingClientRect(), page = document.documentElement;
                const corners = [[box.left + 5, box.top + 5], [box.right - 5, box.bottom - 5]];
                return page.scrollWidth <= innerWidth
                    && corners.every(corner => document.elementFromPoint(...corner) === stop);
            }"""
        )

    def text_of(self, selector):
        return self.page.locator(selector).inner_text()


@pytest.fixture
def visit(context):
    visits = []
    yield lambda command: visits.append(Visit(context, command)) or visits[-1]
    assert not [error for tab in visits for error in tab.errors]
