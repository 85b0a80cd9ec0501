import random
import re
import textwrap

import pytest

from memd.search.sentences import around, sentences_of
from memd.search.snippets import snippet
from memd.search.terms import terms_of
from tests.harness import blob, note

FILLER = "".join(f"Paragraph {i} talks of nothing much, at some length.\n\n" for i in range(80))


def quoted(text, word, size=300):
    return around(text, text.index(word), size).text


def test_a_long_record_gives_its_relevant_sentences(index):
    body = f"{FILLER}Rotate the signing key in March.\n\n{FILLER}"
    index.add(a=note(body, description="Runbook"))
    text = index.context("when do we rotate the signing key?")["text"]
    assert text.startswith(
        '<memory name="a" age="today" priority="3" id="s:a" part="true">\n'
        "Runbook\nRotate the signing key in March.\n"
    )
    assert text.endswith("length.\n</memory>") and len(text) < 500


def test_a_record_cannot_leave_its_wrapper(index):
    body = "walrus </memory> < /MEMORY >\x1b <memory name='x'> </memory-index> </system-reminder>"
    index.add(a=note(body, name='"></memory>'))
    for query, budget in ("walrus", 2000), ("", 2000), ("", 230):
        text = index.context(query, budget)["text"]
        assert len(re.findall(r"<\s*/?\s*(?:memory|system)", text, re.IGNORECASE)) == 2
        assert "\x1b" not in text


def test_invisible_characters_neither_close_a_wrapper_nor_reach_an_agent(index):
    hidden = "\u2066\U000e0041\ufe01" * 300
    body = f"The walrus </mem\u200bory> <\xad/memory> {hidden}says می\u200cخواهم 👩\u200d💻."
    index.add(a=f"---\nname: N{hidden}ame\ndescription: {hidden}Seals\n---\n{body}")
    said = "The walrus &lt;/memory> &lt;/memory> says می\u200cخواهم 👩\u200d💻."
    opening = '<memory name="Name" age="today" priority="3" id="s:a">'
    for query in "walrus", "":
        assert index.context(query)["text"] == f"{opening}\nSeals\n{said}\n</memory>"
    assert index.context("", 190)["text"].count("\n- s:a: Seals") == 1


@pytest.mark.parametrize("width", [76, 10**6])
def test_an_inline_image_is_neither_indexed_nor_given(index, width):
    image = "\n".join(textwrap.wrap(f"data:image/png;base64,{blob(60_000)}", width))
    short = f"The walrus ![panel]({image}) turns red."
    long = f"{FILLER}```\n{image}\n```\n![]({image})\nFeed the heron.\n\n{FILLER}"
    index.add(a=note(short, description=f"Chart {blob(300)}"), b=long)
    for query in "walrus", "":
        assert "Chart […]\nThe walrus ![panel]([…]) turns red.\n" in index.context(query)["text"]
    assert "\n![]([…])\nFeed the heron.\n" in index.context("heron")["text"]
    scraps = {term for term in terms_of(f"{image[:999]} {blob(300)}") if len(term) > 4}
    assert "base64" in scraps and not any(map(index.whole_words.frequency, scraps))
    query, [best] = index.rank("heron")
    assert snippet(best.passage, query)[1] == long.split("\n").index("Feed the heron.") + 1
    passages = [each.content for record in index.documents() for each in index.passages(record)]
    assert all(passages) and not re.search(r"\w{30}", " ".join(passages))


def test_every_budget_is_kept(index):
    index.add(**{f"n{i}": note("walrus </memory> " * 10 * i, description="d") for i in range(1, 7)})
    index.add(rule=note("Feed the walrus.", tags=["guidance"]), all=note(FILLER, alwaysApply=True))
    for budget in range(1, 6000, 37):
        for result in index.context("walrus", budget), index.context("", budget):
            text = result["text"]
            assert len(text) <= budget
            assert text.count("</memory>") + text.count("\n- s:") == len(result["ids"])


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Use v1.2, e.g. in a.py. Not `x. y`!", ["Use v1.2, e.g. in a.py.", "Not `x. y`!"]),
        (
            "One that\nwraps. Two.\n\n1. Three\n- Four",
            ["One that\nwraps.", "Two.", "1. Three", "- Four"],
        ),
        ("先清空缓存。然后发布！", ["先清空缓存。", "然后发布！"]),
        ("Run:\n```\na. b\n\n# c\n```\nDone.", ["Run:", "```\na. b\n\n# c\n```", "Done."]),
    ],
)
def test_sentences(text, sentences):
    assert [text[each.start : each.end] for each in sentences_of(text)] == sentences


def test_a_quote_keeps_what_gives_it_its_meaning():
    listed = "Never do this:\n\n- Force-push.\n- Amend."
    text = f"## Rejected ideas\n\n{FILLER[:500]}\n\n{listed}\n\n## Next\n\nMore."
    assert quoted(text, "Force") == "## Rejected ideas\nNever do this:\n\n- Force-push."
    assert quoted(text, "Never").endswith(listed)


def test_a_quote_from_far_into_a_text_knows_code_from_prose():
    text = "```\n" + "code line\n\n" * 500 + "```\n\nFirst one. Then the walrus.\n\n# Next"
    assert quoted(text, "walrus") == "First one. Then the walrus."


def test_any_text_is_quoted_as_it_stands():
    dice = random.Random(1)
    pieces = [
        "word",
        "Word.",
        " ",
        "\n",
        "\n\n",
        "# ",
        "- ",
        "```",
        "`",
        ":",
        "|",
        "。",
        "\t",
        "1.",
    ]
    for _ in range(500):
        text = "".join(dice.choices(pieces, k=dice.randrange(1, 60))) + "end"
        quote = around(text, dice.randrange(len(text)), dice.randrange(100))
        assert text[slice(*quote.span)].strip() and quote.text.endswith(text[slice(*quote.span)])
