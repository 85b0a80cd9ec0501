from playwright.sync_api import expect

from tests.checkout.apps import App, text_of
from tests.harness import put
from tests.sync.members import OTHER_TOKEN, PRIVATE, TOKEN, numbered
from tests.ui.pages import click, exchange, told
from tests.ui.samples import RULE, converse


def card(page, words):
    return page.get_by_role("article").filter(has_text=words)


def clash(ana, bo, *names):
    for home in (bo, ana):
        for name in names:
            put(home.notes / f"{name}.md", f"owner: {home.root.name}\n")
    exchange(bo, ana)


def test_conflicts_are_settled_by_choosing_or_by_editing(pair, look):
    ana, bo = pair({f"{name}.md": "owner: nobody\n" for name in ("one", "two", "three")})
    page = look(ana)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    clash(ana, bo, "one", "two", "three")
    expect(page.get_by_role("link", name="Inbox 3 waiting")).to_be_visible()
    expect(card(page, "team:one").locator(".diff")).to_have_text("owner: bo owner: ana")

    click(card(page, "team:one"), "Keep the copy"), told(page, "Settled team:one")
    click(card(page, "team:two"), "Keep the current one"), told(page, "Settled team:two")
    click(card(page, "team:three"), "Combine them")
    page.get_by_label("Text").fill("owner: both\n")
    put(ana.notes / "three.md", "owner: cy\n")
    click(page, "Save and settle")
    expect(page.get_by_text("one of the versions has changed")).to_be_visible()
    assert (ana.notes / "three.md").read_text() == "owner: cy\n"
    click(page, "Save and settle"), told(page, "Settled")

    exchange(ana, bo)
    texts = {path.stem: path.read_text() for path in bo.notes.glob("[ot]*.md")}
    assert texts == {"one": "owner: ana\n", "two": "owner: bo\n", "three": "owner: both\n"}


def test_a_choice_between_versions_that_have_changed_is_refused(pair, look):
    ana, bo = pair({"one.md": "owner: nobody\n"})
    clash(ana, bo, "one")
    page = look(ana)
    page.get_by_role("button", name="Keep the copy").focus()  # what is in use is not refreshed
    put(ana.notes / "one.md", "owner: cy\n")
    page.keyboard.press("Enter"), told(page, "has changed meanwhile")
    assert (ana.notes / "one.md").read_text() == "owner: cy\n"
    expect(card(page, "team:one").locator(".diff")).to_have_text("owner: cy owner: ana")


def test_held_files_are_shared_kept_private_or_restored(pair, look, team):
    ana, bo = pair(numbered(12))
    put(ana.notes / "sample.md", f"{TOKEN}\n"), put(ana.notes / "real.md", f"{OTHER_TOKEN}\n")
    for file in numbered(10):
        (ana.notes / file).unlink()
    exchange(ana)
    page = look(ana)
    expect(card(page, "sample.md")).to_contain_text("seems to hold a credential")
    click(card(page, "sample.md"), "Share it anyway"), told(page, "may go to the team")
    click(card(page, "real.md"), "Keep it private"), told(page, "stays on this machine")
    expect(card(page, "10 files")).to_contain_text("Accepting deletes them for the team")
    click(card(page, "10 files"), "Restore"), told(page, "Restored")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    exchange(ana, bo)
    assert team.shared() >= {"sample.md", *numbered(12)} and (ana.notes / "n0.md").exists()
    assert OTHER_TOKEN not in team.everything_ever_sent()


def test_no_action_shares_words_that_were_not_shown_or_are_private(pair, look, team):
    ana, bo = pair({})
    put(bo.notes / "plan.md", "Theirs\n"), put(ana.notes / "plan.md", f"{PRIVATE}Mine\n")
    put(ana.notes / "key.md", f"{TOKEN}\n"), exchange(bo, ana)
    page = look(ana)
    page.get_by_role("button", name="Share it anyway").focus()
    put(ana.notes / "key.md", f"{TOKEN}\n{OTHER_TOKEN}\n")
    page.keyboard.press("Enter"), told(page, "has changed meanwhile")
    click(page, "Combine them")
    box = page.get_by_role("textbox")
    box.fill(box.input_value() + "Mine\n"), click(page, "Save and settle"), told(page, "Settled")
    exchange(ana)
    assert not any(words in team.everything_ever_sent() for words in ("Mine", OTHER_TOKEN))


def test_suggestions_and_mined_fixes_are_approved_as_edited(memd, look, root):
    app = App.new(memd, root / "shop")
    converse(memd, app.folder)
    page = look(memd.settle())
    expect(page.get_by_label("Your words")).to_have_value(RULE)
    page.get_by_label("Your words").fill("Tests use the virtual clock.")
    expect(card(page, "Mined fix")).to_contain_text("pip install pyyaml")
    click(card(page, "Mined fix"), "Approve"), told(page, "Approved: patterns/")
    expect(page.get_by_label("Your words")).to_have_value("Tests use the virtual clock.")
    click(card(page, "Suggestion"), "Approve")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    [hit] = app.call("search", query="virtual clock")["hits"]
    assert memd.client.get(hit["id"])["body"].strip() == "Tests use the virtual clock."
    assert app.call("fix", error="ModuleNotFoundError: No module named 'yaml'")["matches"]


def test_writes_that_the_policy_holds_are_approved_or_rejected(pair, look):
    ana, bo = pair({"a.md": "walrus\n"})
    ana.client.policy_set(level="strict")
    ana.client.write("guess", "A guess", "heron\U000e0041", store="team")
    put(bo.notes / "a.md", "walrus\nibex\n"), exchange(bo, ana)
    page = look(ana)
    expect(card(page, "Agent’s write")).to_contain_text("heron<U+E0041>")
    click(card(page, "Agent’s write"), "Reject"), told(page, "Rejected")
    click(card(page, "Bo wants to change it"), "Approve"), told(page, "Approved")
    assert ana.files("ibex") == ["a.md"] and not ana.files("heron")


def test_records_marked_wrong_are_cleared_corrected_or_forgotten(pair, look):
    ana, bo = pair({f"{name}.md": f"The {name} is 1.\n" for name in ("port", "host", "path")})
    for name in ("port", "host", "path"):
        bo.client.feedback(f"team:{name}", "wrong", f"The {name} is 2", by_person=True)
    exchange(bo, ana)
    page = look(ana)
    expect(card(page, "team:port")).to_contain_text("The port is 2")
    click(card(page, "team:port"), "It is right"), told(page, "no longer marked")
    click(card(page, "team:host"), "Forget"), told(page, "in the trash")
    click(card(page, "team:path"), "Correct it")
    page.get_by_label("Text").fill("The path is 2.\n"), click(page, "Save"), told(page, "Saved")
    exchange(ana, bo)
    assert bo.client.doubts(all=True)["wrong"] == [] and not (bo.notes / "host.md").exists()


def test_a_record_that_the_code_has_outgrown_can_be_confirmed(memd, look, root):
    app = App.new(memd, root / "shop")
    app.commit({"src/cart.py": text_of("cart")})
    app.write("Totals are in `src/cart.py`.")
    app.move("src/cart.py", "src/basket.py")
    page = look(memd.settle())
    expect(card(page, "Outgrown")).to_contain_text("src/cart.py has moved to src/basket.py")
    click(page, "It still holds")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
