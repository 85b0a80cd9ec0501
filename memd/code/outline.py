"""The definitions in a source text, by tree-sitter. Syntax errors only cost what they cover."""

import re
from typing import TYPE_CHECKING, NamedTuple

from memd.code.languages import Language, parser_for

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_DEPTH = 60
_MAX_NAME = 120
_LONG_CLOSURE_ROWS = 80
_REMARKS = {"comment", "line_comment", "block_comment", "attribute_item", "decorator"}
# What they hold starts where they do, decorators and all.
_WRAPPERS = {"decorated_definition", "export_statement", "template_declaration"}
_TYPE_ARGUMENTS = re.compile(r"<.*>|\[.*\]", re.DOTALL)
_PLAIN_NAME = re.compile(r"(?!\d)[\w$]+")
_NO_OWNERS = re.compile(r"\b(?:(?:module\.)?exports|this|prototype)\.")
_IMPORTED = re.compile(rb"(?:await\s+)?(?:require|import)\(")


class Definition(NamedTuple):
    symbol: str  # with its owners, as in `Session.send`
    first: int  # rows count from 0; comments and decorators above it are a part of it
    last: int
    is_variable: bool = False


def outline(text: str, language: Language) -> list[Definition]:
    """In the order of the text, an outer definition before those inside it."""
    walk = _Walk(language)
    walk.inside(parser_for(language.grammar).parse(text.encode()).root_node, "", None, 0)
    return walk.found


class _Walk:
    def __init__(self, language: Language) -> None:
        self.found: list[Definition] = []
        self._language = language
        self._in_function = False

    def inside(self, parent: "Node", owner: str, lead: int | None, depth: int) -> None:
        """`lead` is the row where `parent`'s remarks start. They pass to what begins with it."""
        if depth > _MAX_DEPTH:
            return
        previous_end, remarked = -1, False
        wraps = parent.type in _WRAPPERS
        opening = parent.start_point[0]
        for node in parent.named_children:
            kind, row = node.type, node.start_point[0]
            is_apart = row > previous_end + 2 if remarked else row > opening
            if is_apart and not wraps:
                lead = None
            remarked = kind in _REMARKS
            if remarked:
                if lead is None and row > previous_end:
                    lead = row
            elif kind not in self._language.data:
                self._visit(node, owner, row if lead is None else lead, depth)
            previous_end = _last_row(node)

    def _visit(self, node: "Node", owner: str, first: int, depth: int) -> None:
        language, kind = self._language, node.type
        if kind in language.bindings:
            target, value = map(node.child_by_field_name, language.bindings[kind])
            name = _name_in(target)
            if value and (value.type in language.functions or value.type in language.types):
                if self._define(value, name or _name_of(value), owner, first, depth):
                    return
            elif kind != "pair" and not self._in_function and _is_variable(name, value):
                self.found.append(Definition(_join(owner, name), first, _last_row(node), True))
        elif kind in language.functions or (kind in language.types and not _is_mention(node)):
            if self._define(node, _name_of(node), owner, first, depth):
                return
            if kind in language.functions:
                self._inside_function(node, owner, depth)
                return
        self.inside(node, owner, first, depth + 1)

    def _define(self, node: "Node", name: str, owner: str, first: int, depth: int) -> bool:
        if not name:
            return False
        symbol, last = _join(owner, name), _last_row(node)
        if node.type != "impl_item":  # which only adds to a type that is defined elsewhere
            self.found.append(Definition(symbol, first, last))
        if node.type in self._language.types:
            if body := node.child_by_field_name("body"):
                self.inside(body, symbol, None, depth + 1)
        elif self._language.closures and last - first > _LONG_CLOSURE_ROWS:
            self._inside_function(node, symbol, depth)
        return True

    def _inside_function(self, node: "Node", owner: str, depth: int) -> None:
        outer, self._in_function = self._in_function, True
        if body := node.child_by_field_name("body"):
            self.inside(body, owner, None, depth + 1)
        self._in_function = outer


def _name_of(node: "Node") -> str:
    field = node.child_by_field_name
    if node.type == "impl_item":
        return _name_in(field("type"))
    name = _name_in(field("name") or field("declarator"))
    if (receiver := field("receiver")) and receiver.named_children:
        return _join(_name_in(receiver.named_children[0].child_by_field_name("type")), name)
    return name


def _name_in(node: "Node | None") -> str:
    """C wraps a name in a declarator for each `*`, `&` and pair of brackets."""
    while node and node.type.endswith("declarator") and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    if not node or node.end_byte - node.start_byte > _MAX_NAME:
        return ""
    name = (node.text or b"").decode(errors="replace")
    if name.isidentifier():
        return name
    name = name if "operator" in name else _TYPE_ARGUMENTS.sub("", name).strip("*&'\" ")
    name = _NO_OWNERS.sub("", " ".join(name.replace("::", ".").split()))
    return "" if name == "module.exports" else name


def _is_mention(node: "Node") -> bool:
    """As `struct stat` in a C declaration."""
    return node.type.endswith("_specifier") and node.child_by_field_name("body") is None


def _is_variable(name: str, value: "Node | None") -> bool:
    return bool(_PLAIN_NAME.fullmatch(name)) and not (value and _IMPORTED.match(value.text or b""))


def _last_row(node: "Node") -> int:
    row, column = node.end_point
    return row if column else max(row - 1, node.start_point[0])


def _join(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner else name
