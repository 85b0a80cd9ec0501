"""A sentence in one spelling and cut into clauses, so that cues need not know every way to type.

"Oh and pls DON'T push, ever" becomes " | dont push | ever | ".
"""

import re

_SPELLINGS = {
    "always": "allways alway alwyas alwasy alays aways alwys awlays",
    "never": "nver nevr neer nevre nerver",
    "remember": "remeber rember remmeber rememeber remebmer rmember",
    "dont": "dnt donot dotn",
    "please": "pls plz plese pleas kindly",
    "prefer": "perfer prefere preffer",
    "forward": "foward forwards fwd",
    "future": "futur futre",
    "should": "shoud shuold sould",
    "instead": "insted intead",
    "repo": "repository monorepo codebase",
    "before": "b4 befor",
    "you": "u",
    "we": "weve",
    "i": "ive",
}
_RESPELLED = {typed: word for word, typos in _SPELLINGS.items() for typed in typos.split()}
# In scripts without spaces, a marker is no word of its own.
_UNSPACED_MARKER = re.compile(r"(?<!\w)请?(?:以后|以後|今后|今後|记住|これからは|앞으로)")
_APOSTROPHES = dict.fromkeys(map(ord, "'’‘´*"))
_TOKEN = re.compile(r"([,;:()—–!?]+(?!\w)|[(—–]|\.+(?!\w)|\s-+\s)|[./@-]{0,20}+(?=\w)[\w./@-]*\w/?")
_CONTRACTED = re.compile(r" (do|does|should|must|can|will) not\b")
_CONTRACTIONS = {"can": " cant", "will": " wont"}
# Words after which an instruction starts, also where no comma says so.
_OPENERS = re.compile(
    r"""\ (?:from\ now\ on|from\ here\ on(?:\ out)?|(?:going|moving)\ forward(?!\ with|\ to)
        |in\ (?:the\ )?future|for\ future\ reference|next\ time(?!\ you|\ i\b|\ it\b|\ \w+\ is\b)
        |remember\ (?:to|that)|fyi|as\ a\ rule|(?:keep|bear)\ in\ mind(?:\ that)?|by\ default
        |(?:tell|remind)\ you\ to|(?:tell|told)\ you(?!\ to|\ the)|in\ general|dont\ forget\ to
        |(?:make|be)\ sure\ (?:to|you)|(?:want|need|like|expect)\ you\ to|agree\ to
        |i\ (?:already\ |just\ )?said(?!\ before)|(?:reminder|note)\ that
        |as\ a\ team|as\ always|ensure\ you
        |(?:can|could|would|will)\ you|you\ (?:should|must|need\ to|have\ to|are\ to)
        |(?<=\|\ )(?:before|after)\ (?:every|each|any)\ \w+
        |(?<=\|\ )(?:(?:when|wher)ever\ possible|personally|here(?=\ we))
        |(?<=\|\ )(?:in|on|for|at|across)\ (?:this|our|the)\ (?:repo|project|team|company)
    )(?=\ )""",
    re.VERBOSE,
)
_JOINTS = re.compile(
    r" (?=(?:but|because|so|otherwise) |and (?:always|never|dont|please|we|from) |please )"
)
_LEAD_INS = re.compile(
    r"""\|(?:\ (?:please|also|and|but|so|ok|okay|oh|hey|btw|just|well|yeah|yes|actually|seriously
        |ugh|then|ps|nope|dude|thanks|ffs
        |by\ the\ way|\||no(?=\ (?:no|dont|never|always|we|use)\ ))(?=\ ))+""",
    re.VERBOSE,
)


def clauses_of(sentence: str) -> str:
    words = ["", "|"]
    sentence = _UNSPACED_MARKER.sub(" from now on ", sentence.lower().translate(_APOSTROPHES))
    for token in _TOKEN.finditer(sentence):
        words.append("|" if token[1] else _RESPELLED.get(token[0], token[0]))
    text = " ".join([*words, "|", ""])
    text = text.replace(" never | ever ", " never ever ")
    text = _CONTRACTED.sub(lambda found: _CONTRACTIONS.get(found[1], f" {found[1]}nt"), text)
    text = _JOINTS.sub(" | ", _OPENERS.sub(r"\g<0> |", text))
    return _LEAD_INS.sub("|", text)
