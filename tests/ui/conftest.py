from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.harness import put
from tests.ui.pages import CHROMIUM, chromium, served
from tests.ui.samples import join

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")  # no longer, since its event loop would get in other tests' way
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as browser:
        yield browser


@pytest.fixture
def look(browser, make_home):
    """Opens a screen of a user's page. A script's error or a request elsewhere fails the test."""
    faults = []
    with ExitStack() as stack:

        def open_page(home, screen="", cwd=None, **options):
            ui = stack.enter_context(served(home, cwd))
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.ui = ui
            page.visit = lambda screen: page.goto(ui.address + screen)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
            page.on("request", lambda to: to.url.startswith(ui.address) or faults.append(to.url))
            page.on("dialog", lambda dialog: _leave(dialog, faults))
            page.visit(screen)
            return page

        yield open_page
    assert not faults


def _leave(dialog, faults):
    if dialog.type != "beforeunload":
        faults.append(dialog.message)
    dialog.accept()


@pytest.fixture
def pair(team, make_home):
    """Starts two teammates who have these files in the store `team`."""

    def start(files):
        ana, bo = (make_home(name) for name in ("ana", "bo"))
        for file, text in files.items():
            put(bo.notes / file, text)
        join(bo, "Bo", team.remote).client.sync()
        join(ana, "Ana", team.remote).client.sync()
        return ana, bo

    return start
