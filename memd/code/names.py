"""The names that a node of a syntax tree defines, with `.` between an owner and its member."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_NAME = 120
_TYPE_ARGUMENTS = re.compile(r"<.*>|\[.*\]", re.DOTALL)  # only for what `text_of` gives
_NO_OWNERS = re.compile(r"\b(?:(?:module\.)?exports|this|prototype)\.")
_CALLED_BY_KEYWORD = {
    "anonymous_initializer": "init",
    "secondary_constructor": "constructor",
    "indexer_declaration": "this[]",
    "deinit_declaration": "deinit",
    "subscript_declaration": "subscript",
}
_RUBY_DEFINES_ALL = {"attr_reader", "attr_writer", "attr_accessor"}
_RUBY_DEFINES_FIRST = {"define_method", "alias_method", "scope", "task"}


def in_fields(node: "Node") -> list[str]:
    """For the grammars that keep a name in the field `name`, or in a declarator."""
    field = node.child_by_field_name
    if node.type == "impl_item":
        return [name_in(field("type"))]
    name = name_in(field("name") or field("declarator"))
    if (receiver := field("receiver")) and receiver.named_children:
        return [joined(name_in(receiver.named_children[0].child_by_field_name("type")), name)]
    return [name]


def in_kotlin(node: "Node") -> list[str]:
    if node.type in _CALLED_BY_KEYWORD:
        return [_CALLED_BY_KEYWORD[node.type]]
    if node.type == "class_parameter" and not _child(node, "val", "var"):
        return []
    declared = _child(node, "variable_declaration", "multi_variable_declaration")
    name = _child(declared or node, "identifier")
    receiver = _child(node, "user_type", "nullable_type")
    if name and receiver and receiver.start_byte < name.start_byte:  # an extension
        return [joined(name_in(receiver).rstrip("?"), text_of(name).strip("`"))]
    return [text_of(name).strip("`")]


def in_csharp(node: "Node") -> list[str]:
    field = node.child_by_field_name
    if node.type == "operator_declaration":
        return [f"operator{text_of(field('operator'))}"]
    if node.type == "conversion_operator_declaration":
        return [f"operator {name_in(field('type'))}"]
    if node.type == "destructor_declaration":
        return [f"~{text_of(field('name'))}"]
    return [_CALLED_BY_KEYWORD.get(node.type) or text_of(field("name")).lstrip("@")]


def in_ruby(node: "Node") -> list[str]:
    field = node.child_by_field_name
    if node.type == "call":
        return _defined_by_ruby_call(node)
    name = field("name") or field("left")
    if node.type == "assignment" and name and name.type not in ("constant", "scope_resolution"):
        return []
    owner = text_of(field("object"))
    path = text_of(name) if owner == "self" else joined(owner, text_of(name))
    return [path.replace("::", ".").lstrip(".:")]


def _defined_by_ruby_call(call: "Node") -> list[str]:
    method, arguments = text_of(call.child_by_field_name("method")), _child(call, "argument_list")
    if not arguments or not (method in _RUBY_DEFINES_ALL or method in _RUBY_DEFINES_FIRST):
        return []
    named = arguments.named_children[: None if method in _RUBY_DEFINES_ALL else 1]
    keys = (each.child_by_field_name("key") or each for each in named)  # `task build: :clean`
    return [text_of(key).lstrip(":") for key in keys if key.type.endswith("_symbol")]


def in_php(node: "Node") -> list[str]:
    if node.type == "function_call_expression":
        constant = re.match(rb"""define\(\s*["'](\w+)["']""", node.text or b"")
        return [constant[1].decode()] if constant else []
    name = node.child_by_field_name("name") or _child(node, "name")
    return [text_of(name).lstrip("$").replace("\\", ".")]


def in_swift(node: "Node") -> list[str]:
    if node.type in _CALLED_BY_KEYWORD:
        return [_CALLED_BY_KEYWORD[node.type]]
    if node.type == "macro_declaration":
        return [text_of(_child(node, "simple_identifier"))]
    names = node.children_by_field_name("name")
    if node.type.endswith("property_declaration"):
        return [text_of(_child(name, "simple_identifier")).strip("`") for name in names]
    if node.type == "class_declaration":  # an extension's may have type arguments
        return [name_in(name) for name in names[:1]]
    # Of other nodes, the later fields of that name are types.
    return [text_of(name).strip("`") for name in names[: None if node.type == "enum_entry" else 1]]


def name_in(node: "Node | None") -> str:
    """C wraps a name in a declarator for each `*`, `&` and pair of brackets."""
    while node and node.type.endswith("declarator") and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    name = text_of(node)
    if name.isidentifier():
        return name
    name = name if "operator" in name else _TYPE_ARGUMENTS.sub("", name).strip("*&'\" ")
    name = _NO_OWNERS.sub("", " ".join(name.replace("::", ".").split()))
    return "" if name == "module.exports" else name


def text_of(node: "Node | None") -> str:
    """Nothing if it is too long for a name."""
    if not node or node.end_byte - node.start_byte > _MAX_NAME:
        return ""
    return (node.text or b"").decode(errors="replace")


def joined(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner and name else name


def _child(node: "Node", *kinds: str) -> "Node | None":
    return next((child for child in node.children if child.type in kinds), None)
