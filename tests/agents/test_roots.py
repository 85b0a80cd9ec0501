"""Which project the MCP server uses when an editor starts it."""

import asyncio

import pytest
from mcp import Client, StdioServerParameters, types

from memd.agents import roots
from tests.agents.talk import use
from tests.harness import MEMD, repository

pytestmark = pytest.mark.filterwarnings("ignore:The roots capability is deprecated")


@pytest.fixture
def shop(memd):
    folder = repository(memd.root / "my shöp")
    memd.client.write("port", "The port", "The shop listens on 8443.", cwd=folder)
    return folder


def sees_the_shop(home, answer, *options, cwd=None, mode="legacy"):
    """Whether `search` finds the shop's record. `remember` must agree with it."""

    async def list_roots(_):
        return answer

    async def converse():
        arguments = ["mcp", *map(str, options)]
        server = StdioServerParameters(
            command=MEMD, args=arguments, env=home.env, cwd=cwd or home.root
        )
        async with Client(server, mode=mode, list_roots_callback=answer and list_roots) as client:
            saved = await use(client, "remember", name="new", description="New", body="New.")
            return saved, await use(client, "search", query="port")

    saved, found = asyncio.run(converse())
    assert ("8443" in found) == ("my-sh" in saved)
    return "8443" in found


def listed(*folders):
    return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in folders])


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_outside_a_project_the_clients_folder_is_used(memd, shop, mode):
    repository(memd.root)  # of dotfiles
    assert sees_the_shop(memd, listed(memd.root / "gone", shop), mode=mode)


@pytest.mark.parametrize("value", [["${workspaceFolder}"], [""], []])
def test_a_placeholder_without_a_folder_is_as_good_as_no_option(memd, shop, value):
    assert sees_the_shop(memd, listed(shop), "--project", *value)


@pytest.mark.parametrize("answer", [None, listed(), types.ErrorData(code=-32601, message="No")])
def test_without_roots_the_global_stores_serve(memd, shop, answer):
    assert not sees_the_shop(memd, answer, "--project", "${workspaceFolder}")


def test_a_project_to_start_in_comes_before_the_clients_folder(memd, shop):
    assert sees_the_shop(memd, listed(repository(memd.root / "other")), cwd=shop)


def test_a_named_folder_comes_before_the_clients_folder(memd, shop):
    assert not sees_the_shop(memd, listed(shop), "--project", memd.root)


def test_a_client_that_works_outside_git_stays_there_when_it_adds_a_repository(root):
    drafts, added = root / "drafts", repository(root / "added")
    drafts.mkdir()
    assert roots.project_among([added.as_uri(), drafts.as_uri()], str(drafts)) == str(drafts)
