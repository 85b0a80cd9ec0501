"""Activity, Conversations and Health, and what holds for every screen."""

import shutil

from playwright.sync_api import expect

from tests.harness import put
from tests.ui.pages import click, exchange, told
from tests.ui.samples import shop

UNLABELLED = """
[...document.querySelectorAll("a, button, input:not([type=hidden]), select, textarea, summary")]
  .filter((each) => !(each.ariaLabel || each.labels?.length || each.textContent.trim()))
  .map((each) => each.outerHTML)"""


def test_activity_follows_the_team_and_takes_one_change_back(pair, look):
    ana, bo = pair({"a.md": "walrus\n", "b.md": "ibex\n"})
    page = look(ana, "activity")
    rows = page.locator(".change")
    rows.filter(has_text="team:a").get_by_text("Show the change").click()
    bo.client.write("c", "Herons wade", "Slowly.", store="team"), bo.client.delete("team:b")
    exchange(bo, ana)
    expect(rows).to_have_count(4)
    expect(rows.locator("ins")).to_have_text("walrus")  # what was opened stays open
    expect(rows.filter(has_text="team:c")).to_contain_text("Bo’s agent added")
    expect(page.get_by_role("figure")).to_contain_text("Today: 4")

    click(rows.filter(has_text="deleted"), "Undo"), told(page, "is undone"), exchange(ana, bo)
    assert bo.files("ibex") == ["b.md"] and bo.files("herons") == ["c.md"]
    page.reload(), page.get_by_label("Author").select_option("Ana")
    expect(rows).to_contain_text(["Ana added team:b"])
    expect(rows).to_have_count(1)


def test_a_conversation_shows_what_was_given_and_takes_verdicts(pair, look):
    ana, bo = pair({"refunds.md": "Refund amounts are rounded half to even.\n"})
    page = look(ana, "conversations")
    expect(page.get_by_text("No conversation is logged yet")).to_be_visible()
    prompt = "how are refund amounts rounded?"
    page.get_by_label("Prompt", exact=True).fill(prompt), click(page, "Try it")
    expect(page.get_by_role("status")).to_have_text("An agent would be given 1 record.")
    assert ana.client.get("team:refunds")["given"]["count"] == 0

    ana.call("agent.event", kind="prompt", text=prompt, conversation="one", cwd=ana.root)
    page.get_by_role("link", name=prompt).click()
    given = page.locator(".given li")
    expect(given).to_contain_text("team:refunds for the prompt")
    click(given, "Helpful"), told(page, "marked as helpful")
    given.get_by_text("Wrong", exact=True).click()
    page.get_by_label("What is wrong with it?").fill("Half up"), page.keyboard.press("Enter")
    told(page, "marked as wrong"), exchange(ana, bo)
    [verdict] = bo.client.get("team:refunds")["verdicts"]
    assert (verdict["why"], verdict["author"], verdict["by"]) == ("Half up", "Ana", "person")
    page.visit(f"conversations?prompt={prompt}")
    expect(page.get_by_role("status")).to_contain_text("would be given nothing")


def test_health_syncs_tries_the_remotes_and_draws_the_scores(pair, look, team):
    ana, bo = pair({"a.md": "walrus\n"})
    for result in ("fail", "pass"):
        items = [{"text": "Tests", "result": result}, {"text": "Docs", "result": "pass"}]
        ana.client.quality_add("release", items)
    put(bo.notes / "b.md", "heron\n"), exchange(bo)
    page = look(ana, "health")
    expect(page.get_by_role("img", name="the oldest first: 50.0, 100.0")).to_be_visible()
    click(page, "Sync now"), told(page, "team is synced")
    assert ana.files("heron") == ["b.md"]
    shutil.rmtree(team.remote)
    click(page, "Try the remotes")
    expect(page.get_by_role("region", name="Findings")).to_contain_text("failure remote of team")


def test_the_page_says_when_the_daemon_is_away_and_recovers(memd, look):
    put(memd.notes / "a.md", "walrus\n")
    page = look(memd.settle(), "edit?id=notes:a")
    page.get_by_label("Text").fill("heron\n")
    memd.stop()
    notice = page.get_by_role("alert").filter(has_text="memd is not running")
    expect(notice).to_be_visible()
    click(page, "Save"), told(page, "Nothing was done")
    assert not memd.socket.exists()  # an open tab does not start it by itself
    click(page, "Start memd")
    expect(notice).to_be_hidden()
    click(page, "Save"), told(page, "Saved")
    assert (memd.notes / "a.md").read_text() == "heron\n"

    memd.ok("stop"), page.visit("records")
    expect(notice).to_be_visible()
    memd.start()
    expect(page.locator("#results .name")).to_have_text(["a"])
    page.ui.terminate()
    expect(page.get_by_text("memd ui has ended")).to_be_visible()


def test_every_screen_fits_a_phone_has_labels_and_follows_the_theme(root, look):
    with shop(root) as (home, app):
        page = look(home, cwd=app, viewport={"width": 340, "height": 700})
        [conflict] = home.client.conflicts()["conflicts"]
        screens = ["", "records", "records?q=deploy", "trash", "new", "activity", "health"]
        screens += ["record?id=team:release-steps", "edit?id=team:deploy"]
        screens += [f"merge?copy={conflict['copy']}", "conversation?id=refund-bug"]
        for screen in [*screens, "conversations?prompt=refund+amounts+rounded"]:
            assert page.visit(screen).status == 200
            assert page.evaluate("document.documentElement.scrollWidth") <= 340, screen
            assert page.evaluate(UNLABELLED) == [] and page.locator("h1").count() == 1, screen
            assert page.locator("[aria-current=page]").count() == 1, screen
        page.keyboard.press("Tab")
        expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
        colours = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(colours) == 2
