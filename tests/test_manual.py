"""The manual's links lead somewhere, and its commands are ones that memd takes."""

import re
import shlex
from pathlib import Path

import pytest

from memd.cli.main import whole_parser

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\(([^):]*)\)", page.read_text()):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_leads_to_every_page():
    assert {file for file, _ in links(PAGES[0])} >= {page.resolve() for page in PAGES[1:]}


def test_every_command_parses():
    parser = whole_parser()
    blocks = re.findall(r"```(?:sh|console)\n(.*?)```", "".join(map(Path.read_text, PAGES)), re.S)
    commands = re.findall(r"(?:^|[$|] )memd ([^>\n]*)", "".join(blocks), re.MULTILINE)
    assert len(commands) > 50
    for command in commands:
        assert parser.parse_args(shlex.split(command, comments=True)).run
