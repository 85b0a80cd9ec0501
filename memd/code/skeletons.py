"""Source cut down to its declarations, each on the row where it stood, for fragile grammars."""

import re

_KOTLIN_TOKEN = re.compile(
    r"""
      (?P<comment> //[^\n]* | /\*(?:[^*/]++|/\*.*?(?:\*/|\Z)|/|\*(?!/))*+(?:\*/)? )
    | (?P<as_it_is> `[^`\n]*` | '(?:\\.|[^\\\n])\w*' )
    | (?P<quote> (?<!\$)\$*+(?:"{3}|") )
    | (?P<annotation> (?<!\w)@[\w.:]*+(?:\[[^\]\n]{0,300}+\]|\()? | ^[ \t]*+context\( )
    | (?P<type> (?<![\w:])(?:class|interface|object)\b )
    | (?P<member> (?<!\w)(?:fun|val|var|init)\b )
    | [{}()]
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_PRIMARY_CONSTRUCTOR = re.compile(
    r"(class \w++(?:<[^\n(]{0,300}>)?)(?:\s++(?:@\w+(?:\([^()]*\))?|private|protected|internal))*+"
    r"\s++constructor\("
)
_IN_STRING = re.compile(r'(?P<end>"|(?=\n))|\\.|\$++\{?')
_IN_RAW_STRING = re.compile(r'(?P<end>"{3,})|\$++\{?')
_LINE_END = re.compile(r"[ \t]*+\n")
_SHELL_PART = re.compile(
    r"""
      ^(?P<indent>[ \t]*+)(?:function[ \t]+|(?=[\w:.-]++[ \t]*\(\)))(?P<function>[\w:.-]++)
        [ \t]*+(?:\(\))?\s*+[{(](?:[^\n]*[ ;][})][ \t]*$|.*?(?:\n(?P=indent)[})]|\Z))[^\n]*
    | ^(?:(?:export|readonly|declare)\ (?:-\w+\ )?)?(?P<variable>[A-Za-z_]\w*=)[^\n]*
    | ^(?![ \t]*\#)[^\n]+
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def of_shell(text: str) -> str:
    """A function ends at the first closing brace that is indented as it is."""

    def plain(part: re.Match[str]) -> str:
        if part["function"]:
            return f"{part['function']}() {{ :;{_rows_of(part[0])} }}"
        return f"{part['variable']}1" if part["variable"] else ":"

    return _SHELL_PART.sub(plain, text)


def of_kotlin(text: str) -> str:
    """The grammar gives up on a whole file over one statement that it does not know. It also
    takes many an annotation for the start of an expression, and loses the function below."""
    text = _PRIMARY_CONSTRUCTOR.sub(lambda head: f"{head[1]}({_rows_of(head[0])}", text)
    kept: list[str] = []
    position = brackets = 0
    heads_type = False  # so the next brace opens a body of declarations
    while found := _KOTLIN_TOKEN.search(text, position):
        kept.append(text[position : found.start()])
        token, kind, position = found[0], found.lastgroup, found.end()
        if kind == "quote":
            position = _after_string(text, position, token)
            token = f'"""{_rows_of(text[found.end() : position])}"""'
        elif kind in ("comment", "annotation"):
            if kind == "annotation" and token.endswith("("):
                position = _after_closing(text, position, "()")
            # Only line comments do no harm, and they too stay with their declaration.
            token = "//\n" * text.count("\n", found.start(), position)
            token += "//" if _LINE_END.match(text, position) else ""
        elif token in "()":
            brackets = max(brackets + (1 if token == "(" else -1), 0)
        elif kind in ("type", "member") and not brackets:
            heads_type = kind == "type"
        elif token == "{" and heads_type and not brackets:
            heads_type = False
        elif token == "{":
            position = _after_closing(text, position, "{}")
            token = "{" + _rows_of(text[found.end() : position]) + "}"
        elif token == "}":
            token, heads_type = _closing(kept), False
        kept.append(token)
    return "".join(kept) + text[position:]


def _closing(kept: list[str]) -> str:
    """The grammar wants the last member ended, also in a body of one line."""
    last = next(filter(None, (piece.strip(" \t\n/") for piece in reversed(kept))), "")
    return "}" if last.endswith(("{", ";")) else ";}"


def _after_closing(text: str, position: int, pair: str) -> int:
    depth = 1
    while depth and (found := _KOTLIN_TOKEN.search(text, position)):
        position = found.end()
        if found.lastgroup == "quote":
            position = _after_string(text, position, found[0])
        elif found.lastgroup in (None, "annotation"):
            depth += (found[0][-1] == pair[0]) - (found[0] == pair[1])
    return len(text) if depth else position


def _after_string(text: str, position: int, quote: str) -> int:
    """It may hold code, after as many dollar signs as stand before it, and at least one."""
    marks = _IN_RAW_STRING if quote.endswith('"""') else _IN_STRING
    while found := marks.search(text, position):
        position = found.end()
        if found.lastgroup == "end":
            return position
        if found[0].endswith("$" * max(quote.count("$"), 1) + "{"):
            position = _after_closing(text, position, "{}")
    return len(text)


def _rows_of(text: str) -> str:
    return "\n" * text.count("\n")
