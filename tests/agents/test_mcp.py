import asyncio
import re

import pytest

from memd.agents import tools
from memd.errors import AlreadyExists, InvalidInput, StaleRevision
from tests.agents.talk import mcp_client, use
from tests.harness import blob, note, put, repository

TRACE = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'yaml'"


def test_the_sdks_client_uses_every_tool_across_restarts_of_the_daemon(home):
    shop = repository(home.root / "shop")
    put(shop / "net.py", "def retry_upload(file):\n    return backoff(file)\n")

    async def converse():
        async with mcp_client(home, "--project", shop) as client:
            record = {"name": "deploy", "description": "Deploys", "body": "Only from main."}
            assert "Saved" in await use(client, "remember", **record)
            assert "exists" in await use(client, "remember", fails=True, **record)
            assert "query" in await use(client, "code_search", fails=True)
            home.ok("stop")
            await use(client, "append", id="deploy", text="Never on Fridays.")
            assert "Fridays" in await use(client, "search", query="deploy on fridays", limit="3")
            assert "Only from main.\nNever on Fridays." in await use(client, "get", id="deploy")
            assert "Deleted" in await use(client, "forget", id="deploy")
            assert "Nothing found" in await use(client, "search", query="fridays")
            assert "No fix" in await use(client, "fix", error=TRACE)
            await use(client, "learn", error=TRACE, solution="pip install pyyaml")
            assert "pip install pyyaml" in await use(client, "fix", error=TRACE)
            pattern = (await use(client, "fix", error=TRACE)).split()[0]
            assert pattern in await use(client, "feedback", id=pattern, verdict="helpful")
            assert "net.py:1-2" in await use(client, "code_search", query="retry upload")

    asyncio.run(converse())


def test_the_tools_are_few_and_small_also_for_an_older_client(home):
    async def listed():
        async with mcp_client(home, mode="legacy") as client:
            return await client.list_tools()

    listing = asyncio.run(listed())
    assert len(listing.tools) <= 9 and all(tool.description for tool in listing.tools)
    assert len(listing.model_dump_json(by_alias=True, exclude_none=True).encode()) < 7000
    assert not home.socket.exists()


@pytest.fixture
def call(memd):
    return lambda tool, **arguments: tools.call(tool, arguments, memd.client, str(memd.root))


def test_tags_come_as_a_list_a_comma_string_or_a_json_string(memd, call):
    for number, tags in enumerate((["db", "ops"], "db, ops", '["db","ops"]')):
        call("remember", name=f"n{number}", description="Note", body=f"Text {number}", tags=tags)
        assert memd.client.get(f"brain:n{number}")["tags"] == ["db", "ops"]
        assert f"brain:n{number}" in call("search", query="text", tags=tags)
        assert f"of {number + 1} records" in call("search", tags=tags)


def test_a_record_is_saved_for_some_paths_and_keeps_them(memd, call):
    record = {"name": "cents", "description": "Money", "body": "Amounts are whole cents."}
    call("remember", paths="billing/**, *.{sql,ddl}", **record)
    saved = memd.client.get("brain:cents")
    assert saved["paths"] == ["billing/**", "*.{sql,ddl}"]
    call("remember", revision=saved["revision"], **record | {"body": "Whole cents only."})
    assert "applies to: billing/**, *.{sql,ddl}" in call("get", id="cents")

    memd.ok("remember", "No inline styles.", "--name", "css", "--paths", "*.tsx", "--paths", "web")
    assert "*.tsx, web" in memd.ok("show", "css")


def test_a_weak_hit_is_marked(call):
    call("remember", name="deploy", description="Deploys", body="Deploy only from main.")
    assert "weak" not in call("search", query="deploy from main")
    assert "weak" in call("search", query="a haiku on the main street in autumn rain")


def test_a_record_is_replaced_only_by_one_who_has_read_it(memd, call):
    record = {"name": "port", "description": "The port"}
    call("remember", **record, body="80", store="notes", tags=None)
    revision = re.search(r"revision: (\w+)", call("get", id="notes:port"))[1]
    with pytest.raises(AlreadyExists):
        call("remember", **record, body="81", store="notes")
    assert call("remember", name="port", body="443", revision=revision) == "Saved notes:port"
    assert memd.client.get("notes:port")["description"] == "The port"
    with pytest.raises(StaleRevision):
        call("remember", **record, body="82", revision=revision)
    with pytest.raises(InvalidInput, match="unknown field `overwrite`"):
        call("remember", **record, body="83", overwrite=True)
    assert memd.client.get("notes:port")["body"].strip() == "443"


def test_a_record_is_replaced_by_its_id_or_its_title(memd, call):
    put(memd.notes / "feedback.md", note("Old.", name="Don't mock: use a real database"))
    put(memd.notes / "deep/inner.md", "Old.")
    memd.settle()

    def replace(id, name):
        revision = memd.client.get(id)["revision"]
        return call("remember", name=name, description="D", body=name, revision=revision)

    for name in ("notes:feedback", "Don't mock: use a real database"):
        assert replace("notes:feedback", name) == "Saved notes:feedback"
        assert memd.client.get("notes:feedback")["body"].strip() == name
    assert replace("notes:deep/inner", "notes:deep/inner") == "Saved notes:deep/inner"


def test_a_near_fix_is_not_passed_off_as_known(call):
    call("learn", error=TRACE, solution="pip install pyyaml")
    answer = call("fix", error=TRACE.replace("yaml", "toml"))
    assert answer.startswith("No fix is known") and "only a similar error" in answer
    assert "No fix" not in call("fix", error=TRACE)


def test_the_outcome_of_a_fix_moves_its_confidence(memd, call):
    pattern = call("learn", error=TRACE, solution="pip install pyyaml").split()[1]

    def confidence():
        return memd.client.fix(TRACE)["matches"][0]["confidence"]

    before = confidence()
    answer = call("feedback", id=pattern, verdict="failed")
    lowered = confidence()
    assert lowered < before and answer == f"Confidence is now {lowered:.2f} for {pattern}"
    call("feedback", id=pattern, verdict="helpful")
    assert confidence() > lowered
    call("remember", name="plain", description="No fix", body="Text.")
    with pytest.raises(InvalidInput, match="no pattern"):
        call("feedback", id="plain", verdict="failed")


def test_an_agent_marks_a_record_wrong_and_others_are_warned(memd, call):
    call("remember", name="port", description="The console's port", body="It is 25575.")
    with pytest.raises(InvalidInput, match="helpful, failed, wrong"):
        call("feedback", id="port", verdict="clear")
    assert (
        call("feedback", id="port", verdict="wrong", why="25580") == "Marked as wrong: brain:port"
    )
    assert call("search") == "Nothing found."
    for answer in (call("search", query="console port"), call("get", id="port")):
        assert "25575" in answer and "marked wrong by" in answer and '"25580"' in answer


def test_an_agent_supersedes_a_near_record_by_sending_the_same_again(memd, call):
    call("remember", name="day", description="Release day", body="Releases go out on Tuesdays.")
    new = {"name": "new-day", "description": "Release day", "body": "Releases go out on Mondays."}
    assert "brain:day: Releases go out on Tuesdays." in call("remember", **new)
    assert call("remember", **new, supersedes="day") == "Saved brain:new-day"
    assert memd.files("releases") == ["new-day.md"]


def test_the_agent_hears_of_duplicates_and_of_review(memd, call):
    text = "Deploy only from the main branch, after the whole test suite has passed on staging."
    call("remember", name="one", description="Deploys", body=text)
    assert "brain:one: Deploy only" in call(
        "remember", name="two", description="Deploys", body=text
    )
    memd.configure(policy={"level": "strict"}).settle()
    assert "memd review" in call("remember", name="three", description="Held", body="Held.")
    assert "memd review" in call("forget", id="one")


def test_no_tool_gives_blobs_or_invisible_characters(memd, call):
    text = f"Pin the wal\u200brus\U000e0041 {blob()} now."
    call("remember", name="pin", description=text, body=text, tags="ops")
    call("learn", error=TRACE, solution=text)
    put(memd.root / "shop/pin.py", f"# {text}\n")
    for result in (
        call("search", query="walrus"),
        call("search", tags="ops"),
        call("search"),
        call("get", id="pin"),
        call("fix", error=TRACE),
        call("code_search", query="walrus", cwd=str(memd.root / "shop")),
    ):
        assert "Pin the walrus [" in result and not re.search("[\u200b\U000e0041]", result)
        assert blob()[:20] not in result
    assert memd.client.get("brain:pin")["body"].strip() == text


def test_a_record_that_an_agent_rewrites_keeps_its_images(memd, call):
    body = f"Old ![a](data:image/png;base64,{blob(60_000)}) and {blob(300)}\n"
    call("remember", name="my chart", description="Chart", body=body)
    facts, shown = call("get", id="my chart").split("\n\n")
    record = {"name": "my chart", "description": "Chart", "body": shown.replace("Old", "New")}
    call("remember", revision=re.search(r"revision: (\w+)", facts)[1], **record)
    saved = memd.client.get("brain:my chart")
    assert len(shown) < 150 and saved["body"] == body.replace("Old", "New", 1)

    call("remember", revision=saved["revision"], **record | {"body": "No image."})
    with pytest.raises(InvalidInput, match="no longer holds"):
        call("append", id="my chart", text=shown)


def test_a_body_that_starts_with_yaml_does_not_replace_the_header(memd, call):
    body = "---\nkind: Pod\n---\nOur template."
    put(memd.notes / "pod.md", note(body, description="Pods", tags=["ops"], expires="2099-01-01"))
    again = {"name": "pod", "body": body, "revision": memd.client.get("notes:pod")["revision"]}
    with pytest.raises(InvalidInput, match="description"):
        call("remember", **again)
    call("remember", description="Pods", **again)
    record = memd.client.get("notes:pod")
    assert (record["tags"], record["body"]) == (["ops"], f"{body}\n")


@pytest.mark.parametrize(
    ("file", "id"),
    [("\u200eScan", "Scan"), ("a/team\u200b notes", "a/team notes"), ("cafe\u0301", "café")],
)
def test_an_id_works_as_an_agent_sees_it(memd, call, file, id):
    put(memd.notes / f"{file}.md", "The ocelot is fed.\n")
    memd.settle()
    assert "ocelot" in call("get", id=f"notes:{id}")
    call("append", id=id, text="Twice.")
    revision = memd.client.get(f"notes:{file}")["revision"]
    call("remember", name=f"notes:{id}", body="Once.", revision=revision)
    assert [each.read_text()[-6:] for each in memd.notes.rglob("*.md")] == ["Once.\n"]
