"""Characters that a screen hides and a model reads. Agents get none, and people see each one.

Those that a script or an emoji needs are left where it needs them.
"""

import re
from collections.abc import Callable

# The patterns are compiled on first use, since most output is plain ASCII.
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f"
# With Unicode's Default_Ignorable_Code_Point, which `re` and `unicodedata` do not know.
INVISIBLE = (
    rf"{_CONTROLS}\x80-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)

_RIGHT_TO_LEFT = r"\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdcf\ufe70-\ufefc\U0001e900-\U0001e95f"
_UNSPACED = r"\u0e00-\u109f\u1780-\u17b3\u17b6-\u17ff"  # Thai, Lao, Tibetan, Myanmar, Khmer
_MONGOLIAN = r"\u1820-\u18aa"
_JOINING = rf"{_RIGHT_TO_LEFT}\u0900-\u0dff{_UNSPACED}{_MONGOLIAN}\U00011000-\U00011fff"
_IDEOGRAPHS = r"\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_EMOJI = (
    r"\xa9\xae\u203c\u2049\u2122\u2139\u2190-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
)
# Any other tags after a flag would show as a black one, whatever they spell.
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_NEEDED = rf"""(?x)
      (?<=[{_EMOJI}]) (?: \ufe0f?\u200d(?=[{_EMOJI}]) | [\ufe0e\ufe0f] )
    | (?<=[0-9\#*]) \ufe0f (?=\u20e3)
    | (?<=\U0001f3f4) (?:{_FLAGS})
    | (?<=[{_JOINING}]) [\u200c\u200d] | [\u200c\u200d] (?=[{_JOINING}])
    | (?<=[{_RIGHT_TO_LEFT}]) [\u200e\u200f\u061c] | [\u200e\u200f\u061c] (?=[{_RIGHT_TO_LEFT}])
    | (?<=[{_UNSPACED}]) \u200b
    | (?<=[{_MONGOLIAN}]) [\u180b-\u180f]
    | (?<=[{_IDEOGRAPHS}]) [\ufe00-\ufe02\U000e0100-\U000e011f]
"""


def visible(text: str) -> str:
    """For an agent: what a person would see of the text."""
    # Some of them part words, as the line break that Word and PowerPoint copy.
    return _replaced(text, lambda run: " " if {*run} & {*"\v\f\x85"} else "")


def revealed(text: str, form: str = "<U+{:04X}>") -> str:
    """For a person: the text with its invisible characters spelled out."""
    return _replaced(text, lambda run: "".join(map(form.format, map(ord, run))))


def _replaced(text: str, replace: Callable[[str], str]) -> str:
    text = text.replace("\r\n", "\n")

    def of_run(run: re.Match[str]) -> str:
        needed = re.compile(_NEEDED).match(text, run.start())
        kept = needed[0] if needed else ""
        return kept + replace(run[0][len(kept) :])

    return re.sub(f"[{_CONTROLS if text.isascii() else INVISIBLE}]+", of_run, text)
