"""The definitions in a source text, by tree-sitter. Syntax errors only cost what they cover."""

import re
from typing import TYPE_CHECKING, NamedTuple

from memd.code.languages import Language, parser_for
from memd.code.names import joined, name_in, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_DEPTH = 60
_LONG_CLOSURE_ROWS = 80
_COMMENTS = {f"{kind}comment" for kind in ("", "line_", "block_", "multiline_", "documentation_")}
_REMARKS = _COMMENTS | {"attribute_item", "decorator"}
# What they hold starts where they do, decorators and all.
_WRAPPERS = {"decorated_definition", "export_statement", "template_declaration"}
_PLAIN_NAME = re.compile(r"(?!\d)[\w$]+")
_IMPORTED = re.compile(rb"(?:await\s+)?(?:require|import)\(")


class Definition(NamedTuple):
    symbol: str  # with its owners, as in `Session.send`
    first: int  # rows count from 0; comments and decorators above it are a part of it
    last: int
    is_variable: bool = False


def outline(text: str, language: Language) -> list[Definition]:
    """In the order of the text, an outer definition before those inside it."""
    parser = parser_for(language.grammar)
    if parser is None:
        return []
    if language.simplified:
        text = language.simplified(text)
    root = parser.parse(text.encode()).root_node
    if language.salvaged and root.has_error:
        root = parser.parse(language.salvaged(text).encode()).root_node
    walk = _Walk(language)
    walk.inside(root, "", None, 0)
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
        language, previous_end, remarked = self._language, -1, False
        wraps = parent.type in _WRAPPERS
        opening = parent.start_point[0]
        for node in parent.named_children:
            kind, row = node.type, node.start_point[0]
            is_apart = row > previous_end + 2 if remarked else row > opening
            if is_apart and not wraps:
                lead = None
            remarked = kind in _REMARKS or (kind == "call" and self._annotates(node))
            if remarked:
                if lead is None and row > previous_end:
                    lead = row
            elif kind in language.namespaces:
                owner = self._enter_namespace(node, owner, depth)
            elif kind not in language.data:
                self._visit(node, owner, row if lead is None else lead, depth)
            previous_end = _last_row(node)

    def _annotates(self, call: "Node") -> bool:
        return text_of(call.child_by_field_name("method")) in self._language.annotating

    def _enter_namespace(self, node: "Node", outer: str, depth: int) -> str:
        """Gives the owner of what follows it."""
        name = self._name_of(node)
        if body := node.child_by_field_name("body"):
            self.inside(body, joined(outer, name), None, depth + 1)
            return outer
        self.inside(node, name, None, depth + 1)  # some releases of C#'s grammar put the rest here
        return name

    def _visit(self, node: "Node", owner: str, first: int, depth: int) -> None:
        language, kind = self._language, node.type
        if kind in language.bindings:
            target, value = map(node.child_by_field_name, language.bindings[kind])
            name = name_in(target)
            if value and (value.type in language.functions or value.type in language.types):
                if self._define(value, name or self._name_of(value), owner, first, depth):
                    return
            elif kind != "pair" and not self._in_function and _is_variable(name, value):
                self.found.append(Definition(joined(owner, name), first, _last_row(node), True))
        elif kind in language.properties:
            if self._define_properties(node, owner, first, depth):
                return
        elif kind in language.functions or (kind in language.types and not _is_mention(node)):
            if self._define(node, self._name_of(node), owner, first, depth):
                return
            if kind in language.functions:
                self._inside_function(node, owner, depth)
                return
        self.inside(node, owner, first, depth + 1)

    def _name_of(self, node: "Node") -> str:
        return next(iter(self._language.names_of(node)), "")

    def _define_properties(self, node: "Node", owner: str, first: int, depth: int) -> bool:
        names, last = [*filter(None, self._language.names_of(node))], _last_row(node)
        if len(names) == 1 and last > _own_first_row(node):
            return self._define(node, names[0], owner, first, depth)
        self.found += (Definition(joined(owner, name), first, last, True) for name in names)
        return bool(names)

    def _define(self, node: "Node", name: str, owner: str, first: int, depth: int) -> bool:
        if not name:
            return False
        name = name.removeprefix(owner.rpartition(".")[2] + ".")  # `def Shop.open` in `Shop`
        symbol, last = joined(owner, name), _last_row(node)
        if not _is_extension(node):
            self.found.append(Definition(symbol, first, last))
        if node.type in self._language.types:
            self.inside(node, symbol, None, depth + 1)
        elif self._language.closures and last - first > _LONG_CLOSURE_ROWS:
            self._inside_function(node, symbol, depth)
        return True

    def _inside_function(self, node: "Node", owner: str, depth: int) -> None:
        outer, self._in_function = self._in_function, True
        if body := node.child_by_field_name("body"):
            self.inside(body, owner, None, depth + 1)
        self._in_function = outer


def _is_extension(node: "Node") -> bool:
    """It only adds to a type that is defined elsewhere."""
    keyword = node.child_by_field_name("declaration_kind") or node
    return keyword.type in ("impl_item", "extension")


def _is_mention(node: "Node") -> bool:
    """As `struct stat` in a C declaration."""
    return node.type.endswith("_specifier") and node.child_by_field_name("body") is None


def _is_variable(name: str, value: "Node | None") -> bool:
    return bool(_PLAIN_NAME.fullmatch(name)) and not (value and _IMPORTED.match(value.text or b""))


def _last_row(node: "Node") -> int:
    row, column = node.end_point
    return row if column else max(row - 1, node.start_point[0])


def _own_first_row(node: "Node") -> int:
    """Below its annotations."""
    parts = (part for part in node.children if part.type not in ("modifiers", "attribute_list"))
    return next(parts, node).start_point[0]
