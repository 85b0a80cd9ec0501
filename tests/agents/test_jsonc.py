import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.agents import jsonc

TRICKY = st.text(alphabet='a/*",]}\\ é\n', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | TRICKY,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(TRICKY, VALUES, max_size=4), VALUES, st.sampled_from([2, 4, "\t"]))
def test_putting_and_removing_gives_the_same_bytes(document, value, indent):
    text = json.dumps(document, indent=indent)
    edited = jsonc.put(text, ["new", 0], value)
    assert json.loads(edited) == document | {"new": [value]}
    assert jsonc.remove(edited, ["new"]) == text


@given(st.dictionaries(TRICKY, VALUES, min_size=1, max_size=4), st.sampled_from([None, 2]))
def test_any_member_can_be_removed_or_replaced(document, indent):
    text = json.dumps(document, indent=indent)
    for key in document:
        rest = {k: v for k, v in document.items() if k != key}
        assert json.loads(jsonc.remove(text, [key])) == rest
        assert json.loads(jsonc.put(text, [key], 1)) == rest | {key: 1}


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "a": 1 // why, though\n}\n',
        '{\r\n\t"a": 1, /* "b": 2, */\r\n}',
        "// top\n{\n  // nothing yet\n}",
        '{"url": "http://x//y", "big": 1.10000000000000000001e400}',
    ],
)
def test_comments_and_spelling_survive(text):
    edited = jsonc.put(text, ["new"], {"x": [1]})
    assert jsonc.loads(edited) == jsonc.loads(text) | {"new": {"x": [1]}}
    assert jsonc.remove(edited, ["new"]) == text


@pytest.mark.parametrize("text", ["{", '{"a": 1} x', "{,}", '{"a": /* 1}', '{"a": "1} // b'])
def test_broken_text_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.loads(text)


def test_nesting_without_end_is_refused():
    with pytest.raises(ValueError, match="nested too deep"):
        jsonc.loads("[" * 200_000)


@given(st.lists(st.sampled_from(["", " ", "\r\n", "// ,}\n", '/* "] */']), min_size=9, max_size=9))
def test_comments_may_stand_between_any_two_tokens(gaps):
    tokens = ["{", '"a"', ":", "[", '"/*"', ",", "]", ",", "}"]
    text = "".join(token + gap for token, gap in zip(tokens, gaps, strict=True))
    assert jsonc.loads(jsonc.put(text, ["a", 1], 2)) == {"a": ["/*", 2]}
    assert jsonc.loads(jsonc.remove(text, ["a", 0])) == {"a": []}
