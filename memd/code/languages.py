"""What counts as a definition in each language, in the words of its tree-sitter grammar."""

import functools
import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from posixpath import splitext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Parser


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


@dataclass(frozen=True)
class Language:
    family: str  # languages of one family import alike
    grammar: str  # MODULE.FUNCTION
    functions: frozenset[str]
    types: frozenset[str]  # definitions whose body holds more of them
    # Nodes that give a value a name, with the fields of the name and the value.
    bindings: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    data: frozenset[str] = frozenset()  # not worth a look inside
    closures: bool = False  # a long function may well be a whole module


_PYTHON = Language(
    "python",
    "tree_sitter_python.language",
    functions=_kinds("function_definition"),
    types=_kinds("class_definition"),
    bindings={"assignment": ("left", "right"), "type_alias_statement": ("left", "right")},
    data=_kinds("string list tuple set dictionary call import_statement import_from_statement"),
)
_JAVASCRIPT = Language(
    "javascript",
    "tree_sitter_javascript.language",
    functions=_kinds(
        "function_declaration generator_function_declaration method_definition "
        "function_expression generator_function arrow_function"
    ),
    types=_kinds("class_declaration class"),
    bindings={
        "variable_declarator": ("name", "value"),
        "assignment_expression": ("left", "right"),
        "field_definition": ("property", "value"),
        "public_field_definition": ("name", "value"),
        "pair": ("key", "value"),
    },
    data=_kinds("string template_string array import_statement jsx_element"),
    closures=True,
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    grammar="tree_sitter_typescript.language_typescript",
    functions=_JAVASCRIPT.functions | _kinds("function_signature type_alias_declaration"),
    types=_JAVASCRIPT.types
    | _kinds("abstract_class_declaration interface_declaration enum_declaration"),
)
_TSX = replace(_TYPESCRIPT, grammar="tree_sitter_typescript.language_tsx")
_GO = Language(
    "go",
    "tree_sitter_go.language",
    functions=_kinds("function_declaration method_declaration"),
    types=_kinds("type_spec type_alias"),
    bindings={"const_spec": ("name", "value"), "var_spec": ("name", "value")},
    data=_kinds("composite_literal import_declaration"),
)
_RUST = Language(
    "rust",
    "tree_sitter_rust.language",
    functions=_kinds("function_item macro_definition type_item"),
    types=_kinds("struct_item enum_item union_item trait_item impl_item"),
    bindings={"const_item": ("name", "value"), "static_item": ("name", "value")},
    data=_kinds("token_tree array_expression use_declaration"),
)
_JAVA = Language(
    "java",
    "tree_sitter_java.language",
    functions=_kinds("method_declaration constructor_declaration"),
    types=_kinds(
        "class_declaration interface_declaration enum_declaration record_declaration "
        "annotation_type_declaration"
    ),
    bindings={"variable_declarator": ("name", "value")},
    data=_kinds("array_initializer import_declaration"),
)
_C = Language(
    "c",
    "tree_sitter_c.language",
    functions=_kinds("function_definition type_definition preproc_function_def"),
    types=_kinds("struct_specifier union_specifier enum_specifier"),
    bindings={"preproc_def": ("name", "value"), "init_declarator": ("declarator", "value")},
    data=_kinds("initializer_list parameter_list"),
)
_CPP = replace(
    _C,
    grammar="tree_sitter_cpp.language",
    functions=_C.functions | _kinds("alias_declaration concept_definition"),
    types=_C.types | _kinds("class_specifier"),
)

_BY_SUFFIX = {
    suffix: language
    for suffixes, language in (
        (".py .pyi .pyw", _PYTHON),
        (".js .jsx .mjs .cjs", _JAVASCRIPT),
        (".ts .mts .cts", _TYPESCRIPT),
        (".tsx", _TSX),
        (".go", _GO),
        (".rs", _RUST),
        (".java", _JAVA),
        (".c", _C),
        (".h .cc .cpp .cxx .c++ .hh .hpp .hxx .inl .cu", _CPP),  # a header may be either
    )
    for suffix in suffixes.split()
}


def suffix_of(file: str) -> str:
    return splitext(file)[1].lower()


def language_of(file: str) -> Language | None:
    return _BY_SUFFIX.get(suffix_of(file))


@functools.cache
def parser_for(grammar: str) -> "Parser":
    import tree_sitter  # only the worker process needs it

    module, _, function = grammar.partition(".")
    tables = getattr(importlib.import_module(module), function)()
    return tree_sitter.Parser(tree_sitter.Language(tables))
