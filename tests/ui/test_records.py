from playwright.sync_api import expect

from tests.harness import note, put
from tests.ui.pages import click, exchange, told

DEPLOY = "Deploy from main.\n\nTag first.\n\nTell the team.\n"
HTML = """<script>alert(1)</script><img src="http://127.0.0.1:1/x" onerror="alert(2)">
</textarea></title><style>* {display: none}</style><iframe src="records"></iframe> {{ 7 * 7 }}

[click](javascript:alert(3)) ![](http://127.0.0.1:1/pixel.png) [[<b>wiki</b>]] <b>bold</b>"""


def names(page):
    return page.locator("#results .name")


def test_a_search_follows_the_typing_and_its_filters_outlast_a_reload(pair, look):
    ana, _ = pair({"deploy.md": note("Deployments are weekly.", tags=["ops"]), "cart.md": "Cart\n"})
    put(ana.notes / "rollback.md", note("Undo a deployment.", tags=["ops"])), exchange(ana)
    ana.client.write("mine", "My deployment habits", "Slowly.", store="brain")
    page = look(ana, "records")
    expect(names(page)).to_have_count(4)
    page.keyboard.press("/"), page.keyboard.type("deplo")
    expect(names(page)).to_have_count(3)
    page.get_by_label("Project").select_option("team")
    expect(names(page)).to_have_count(2)
    page.get_by_label("Tag").select_option("ops"), page.get_by_label("Author").select_option("Bo")
    expect(names(page)).to_have_text(["deploy"])
    page.reload()
    expect(names(page)).to_have_text(["deploy"])
    expect(page.get_by_label("Search")).to_have_value("deplo")
    page.get_by_label("Search").press("ArrowDown"), page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("deploy")
    page.go_back(), page.get_by_label("Search").fill("zebra")
    expect(page.get_by_text("No record matches")).to_be_visible()


def test_a_record_shows_its_links_history_and_diffs(pair, look):
    ana, bo = pair({"deploy.md": "See [[steps]].\n", "steps.md": "# Steps\n\nTag.\n"})
    put(bo.notes / "steps.md", "# Steps\n\nTag and sign.\n"), exchange(bo, ana)
    page = look(ana, "record?id=team:deploy")
    page.get_by_role("article").get_by_role("link", name="steps").click()
    expect(page.get_by_role("article").get_by_role("heading")).to_have_text("Steps")
    expect(page.get_by_role("complementary").get_by_role("link")).to_have_text(["deploy"])
    expect(page.locator(".change")).to_contain_text(["Bo changed it", "Bo added it"])
    page.get_by_text("Show the change").first.click()
    expect(page.locator(".change ins")).to_have_text(["Tag and sign."])
    click(page, "Undo"), told(page, "is undone")
    assert (ana.notes / "steps.md").read_text() == "# Steps\n\nTag.\n"


def test_a_record_is_written_forgotten_and_brought_back(pair, look):
    ana, bo = pair({"taken.md": "walrus\n"})
    page = look(ana, "records")
    click(page, "New record")
    page.get_by_label("Text").fill("Herons wade.\nSlowly."), page.get_by_label("Name").fill("taken")
    page.get_by_label("Store").select_option("team")
    click(page, "Save"), told(page, "team:taken exists")
    page.get_by_label("Name").fill("herons"), page.keyboard.press("Control+Enter")
    told(page, "Saved team:herons"), exchange(ana, bo)
    record = bo.client.get("team:herons")
    assert (record["body"], record["written_by"]) == ("Herons wade.\nSlowly.\n", "person")

    click(page, "Forget"), told(page, "in the trash")
    assert not ana.files("herons")
    click(page.locator("#notices"), "Undo"), told(page, "It is back")
    click(page, "Forget"), told(page, "in the trash")
    page.visit("trash"), click(page, "Restore"), told(page, "It is back")
    assert ana.files("herons") == ["herons.md"]
    page.visit("new")
    expect(page.get_by_label("Text")).to_have_value("")


def test_an_edit_changes_only_what_was_typed(memd, look):
    text = "\r\n# Café\r\n\r\nOld  \nno end"
    put(memd.notes / "a.md", text.encode("utf-16"))
    page = look(memd.settle(), "record?id=notes:a")
    page.keyboard.press("e")
    box = page.get_by_role("textbox", name="Text")
    box.press("Control+End"), box.press_sequentially(" &amp; <b>")
    click(page, "Save"), told(page, "Saved")
    assert (memd.notes / "a.md").read_bytes() == f"{text} &amp; <b>".encode("utf-16")


def test_an_edit_that_races_a_teammates_keeps_both(pair, look):
    ana, bo = pair({"deploy.md": DEPLOY})
    page = look(ana, "edit?id=team:deploy")
    page.get_by_label("Text").fill(DEPLOY.replace("main", "a release branch"))
    theirs = DEPLOY.replace("the team", "support")
    put(bo.notes / "deploy.md", theirs), exchange(bo, ana)
    page.reload()  # the draft must not take the new version for its own start
    click(page, "Save")
    expect(page.locator("main [role=alert]")).to_contain_text("Bo has changed this record")
    both = theirs.replace("main", "a release branch")
    expect(page.get_by_role("textbox")).to_have_value(both)
    assert (ana.notes / "deploy.md").read_text() == theirs
    click(page, "Save"), told(page, "Saved"), exchange(ana, bo)
    assert (bo.notes / "deploy.md").read_text() == both


def test_an_edit_that_clashes_or_meets_a_deletion_keeps_what_was_typed(pair, look):
    ana, bo = pair({"deploy.md": DEPLOY, "other.md": "walrus\n"})
    page = look(ana, "edit?id=team:deploy")
    mine, theirs = (DEPLOY.replace("main", word) for word in ("trunk", "stable"))
    page.get_by_label("Text").fill(mine)
    put(bo.notes / "deploy.md", theirs), exchange(bo, ana)
    click(page, "Save")
    expect(page.locator("main [role=alert] ins")).to_have_text("Deploy from stable.")
    expect(page.get_by_role("textbox")).to_have_value(mine)
    page.reload(), click(page, "Save")
    expect(page.locator("main [role=alert] ins")).to_have_text("Deploy from stable.")
    assert (ana.notes / "deploy.md").read_text() == theirs

    bo.client.delete("team:deploy"), exchange(bo, ana)
    click(page, "Replace their version")
    expect(page.locator("main [role=alert]")).to_contain_text("deleted or renamed")
    click(page, "Save"), told(page, "Saved")
    assert (ana.notes / "deploy.md").read_text() == mine

    (
        click(page, "Edit"),
        page.get_by_label("Text").fill("Last words"),
        ana.client.delete("team:deploy"),
    )
    page.reload(), page.get_by_text("You have text that is not saved").click()
    expect(page.get_by_text("Last words")).to_be_visible()


def test_a_save_can_be_undone_after_it_has_gone_out(pair, look):
    ana, bo = pair({"deploy.md": DEPLOY})
    page = look(ana, "edit?id=team:deploy")
    page.get_by_label("Text").fill("Oops\n"), click(page, "Save")
    expect(page.get_by_text("here only")).to_be_visible()
    exchange(ana)
    expect(page.get_by_text("here only")).to_be_hidden()
    click(page, "Undo"), told(page, "is undone"), exchange(ana, bo)
    assert (bo.notes / "deploy.md").read_text() == DEPLOY


def test_a_pasted_record_keeps_its_one_header_and_undo_spares_a_later_edit(memd, look):
    page = look(memd, "new")
    page.get_by_label("Text").fill(note("Tusks.", name="walrus", private=True))
    click(page, "Save"), told(page, "Saved brain:walrus")
    expect(page.get_by_role("complementary").get_by_text("private")).to_be_visible()
    assert memd.client.get("brain:walrus")["body"] == "Tusks.\n"
    memd.client.append("brain:walrus", "Whiskers.")
    click(page.locator("#notices"), "Undo"), told(page, "has changed meanwhile")
    expect(page.get_by_role("article")).to_contain_text("Whiskers.")


def test_a_draft_outlasts_a_visit_elsewhere_until_it_is_discarded(memd, look):
    put(memd.notes / "a.md", "walrus\n")
    page = look(memd.settle(), "edit?id=notes:a")
    page.get_by_label("Text").fill("heron\n"), click(page, "Cancel"), click(page, "Go on with it")
    expect(page.get_by_role("textbox")).to_have_value("heron\n")
    click(page, "Discard it")
    expect(page.get_by_role("textbox")).to_have_value("walrus\n")


def test_a_record_full_of_html_stays_text_on_every_screen(pair, look):
    label = '"><img src=x onerror=alert(4)>'
    text = note(HTML, name=f"</title>{label}", description=label, tags=[label])
    ana, bo = pair({"<i>x&y=#.md": text})
    id = "team:<i>x&y=#"
    bo.client.feedback(id, "wrong", HTML), exchange(bo, ana)
    ana.call("agent.event", kind="prompt", text=HTML, conversation=label, agent=label)
    page = look(ana)

    def is_inert(words):
        expect(page.locator("main")).to_contain_text(words)
        found = page.locator("main").locator("img, script, style, iframe, b, i, [href^=javascript]")
        return found.count() == 0

    assert is_inert("<script>alert(1)</script>")
    page.visit("records?q=alert")
    assert is_inert(label)
    names(page).click()
    assert is_inert("<b>bold</b>") and is_inert("{{ 7 * 7 }}")
    page.get_by_text("Show the change").click()
    expect(page.locator(".change .diff")).to_contain_text("<iframe")
    click(page, "Edit")
    expect(page.get_by_role("textbox")).to_have_value(text)
    page.visit("activity")
    assert is_inert(id)
    page.visit("conversations"), page.locator("#conversations .name").click()
    assert is_inert("</textarea></title>")


def test_invisible_characters_are_shown_and_outlast_an_edit(memd, look):
    text = "---\ndescription: Ro\u202etate\n---\nThe wal\u200brus.\n"
    put(memd.notes / "a.md", text), memd.client.settle()
    page = look(memd, "record?id=notes:a")
    expect(page.locator(".lead")).to_have_text("Ro<U+202E>tate")
    page.get_by_role("link", name="Edit").click()
    expect(page.locator("[name=base]")).to_have_value(text)
    page.get_by_label("Text").press("Control+End"), page.keyboard.type("More.")
    click(page, "Save")
    expect(page.get_by_role("article")).to_have_text("The wal<U+200B>rus. More.")
    assert "The wal\u200brus.\nMore." in (memd.notes / "a.md").read_text()


def test_a_hit_in_a_catalog_opens_without_a_records_actions(memd, look):
    put(memd.notes / "MEMORY.md", "- Drain the tapir queue.\n"), memd.settle()
    page = look(memd, "records?q=tapir")
    names(page).click()
    expect(page.locator("article")).to_have_text("Drain the tapir queue.")
    expect(page.get_by_role("button", name="Forget")).to_have_count(0)
