"""`memd ui` as a user starts it, and a real browser to look at it with."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.harness import MEMD

CHROMIUM = os.environ.get("MEMD_TEST_CHROMIUM") or shutil.which("chromium")
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def click(place, name):
    """The button or link whose name starts so, as a screen reader would find it."""
    label = re.compile(rf"^{name}(:|$)")
    buttons, links = (place.get_by_role(role, name=label) for role in ("button", "link"))
    buttons.or_(links).first.click()


def told(page, words):
    expect(page.locator("#notices")).to_contain_text(words)


def exchange(*homes):
    for home in homes:
        home.client.sync()


@contextmanager
def served(home, cwd=None):
    """Gives the process, with its `address`."""
    with subprocess.Popen(
        [MEMD, "ui", "--no-open"],
        env=home.env,
        cwd=cwd or home.root,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.terminate()


@contextmanager
def chromium():
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        env = {"HOME": home, "PATH": os.environ["PATH"]}
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET, env=env)
        yield browser
        browser.close()
