from tests.harness import note

RULE = "Keep functions short, and name them for what they give. " * 4


def test_short_rules_come_whole_and_other_records_as_a_line_each(index):
    index.add(**{f"n{i}": note("Some words. " * 90, description=f"Topic {i}") for i in range(60)})
    index.add(rule=note(RULE, tags=["guidance"], priority=2), top=note("Ask first.", priority=5))
    index.add(long=note("Review with care. " * 90, tags=["guidance"]))
    result = index.context(budget=1200)
    assert result["ids"][:3] == ["s:rule", "s:top", "s:long"]
    text = result["text"]
    assert RULE.strip() in text and text.count("</memory>") == 2 and "…" not in text
    assert "\n- s:long: Review with care.\n- s:n" in text and ": Topic " in text
    assert result["omitted"] == 63 - len(result["ids"])
    assert text.endswith(
        f"({result['omitted']} more records are not shown here; a search finds them.)"
    )


def test_many_rules_leave_room_for_lines(index):
    index.add(**{f"r{i}": note(RULE, tags=["guidance"]) for i in range(30)})
    text = index.context()["text"]
    assert text.count("</memory>") >= 4 and text.count("\n- s:r") >= 5


def test_a_small_store_comes_whole(index):
    index.add(a="Deploy from main.", b=note("Some words. " * 90, description="Long"))
    text = index.context()["text"]
    assert text.count("</memory>") == 2 and "memory-index" not in text


def test_a_rule_that_always_applies_leads_however_long_it_is(index):
    index.add(**{f"r{i}": note(RULE, tags=["guidance"], priority=5) for i in range(30)})
    index.add(house=note(RULE * 5, alwaysApply=True, globs="*.py"))
    result = index.context(folder="")
    assert result["ids"][0] == "s:house" and (RULE * 5).strip() in result["text"]


def test_guidance_with_a_path_holds_only_there(index):
    index.add(
        java=note("Target Java 21.", paths=["plugin/**"]),
        sql=note("Never edit a shipped migration.", globs="*.sql"),
    )
    assert index.context(folder="plugin/src")["ids"] == ["s:java"]
    assert index.context(folder="")["ids"] == index.context(folder="plugins")["ids"] == []
    assert 'paths="plugin/**"' in index.context("which Java do we target", folder="")["text"]
    assert index.context("which Java do we target", folder="api")["ids"] == []
    assert len(index.context()["ids"]) == 2


def test_a_fix_pattern_is_no_standing_note(index):
    index.add(**{"patterns/walrus": note(kind="error"), "patterns/naming": "Name by role."})
    assert index.context()["ids"] == ["s:patterns/naming"]
