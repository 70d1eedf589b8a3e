import re
import shutil

import pytest

from tests.nodes.harness import PATIENCE_S

# Without a graphics card, 60 frames a second of the 3D view would take a whole core.
FEW_FRAMES = """
window.requestAnimationFrame = draw => setTimeout(() => draw(performance.now()), 250);
window.cancelAnimationFrame = clearTimeout;
"""
QUIET = ["--disable-background-networking", "--enable-unsafe-swiftshader"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def context(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        context.add_init_script(FEW_FRAMES)
        yield context


class Visit:
    """The dashboard of a running command, in a browser tab."""

    def __init__(self, context, command):
        found = command.until(lambda: re.search(r"Dashboard: (\S+)", command.err), "an address")
        self.url, self.page, self.fetched = found[1], context.new_page(), []
        self.command = command
        self.page.on("request", lambda request: self.fetched.append(request.url))
        self.page.goto(self.url)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.button(name).click()

    def see(self, text):
        self.command.until(self.page.get_by_text(text).count, text)

    def text_of(self, selector):
        return self.page.locator(selector).inner_text()


@pytest.fixture
def visit(context):
    return lambda command: Visit(context, command)
