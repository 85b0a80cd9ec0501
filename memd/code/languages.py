"""What counts as a definition in each language, in the words of its tree-sitter grammar."""

import functools
import importlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from posixpath import basename, splitext
from typing import TYPE_CHECKING

from memd.code import names, skeletons

if TYPE_CHECKING:
    from tree_sitter import Node, Parser


def _kinds(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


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
    # Definitions that count as variables, unless they go on for several lines.
    properties: frozenset[str] = frozenset()
    namespaces: frozenset[str] = frozenset()  # one without a body owns the rest of the file
    annotating: frozenset[str] = frozenset()  # methods whose call describes the next definition
    names_of: Callable[["Node"], list[str]] = names.in_fields
    simplified: Callable[[str], str] | None = None  # what the grammar gets in place of the text
    salvaged: Callable[[str], str] | None = None  # what it gets next, if it finds an error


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
_KOTLIN = Language(
    "java",
    "tree_sitter_kotlin.language",
    functions=_kinds("function_declaration secondary_constructor anonymous_initializer type_alias"),
    types=_kinds("class_declaration object_declaration companion_object"),
    properties=_kinds("property_declaration class_parameter enum_entry"),
    data=_kinds("import call_expression"),
    names_of=names.in_kotlin,
    simplified=skeletons.of_kotlin,
)
_CSHARP = Language(
    "csharp",
    "tree_sitter_c_sharp.language",
    functions=_kinds(
        "method_declaration constructor_declaration destructor_declaration operator_declaration "
        "conversion_operator_declaration indexer_declaration delegate_declaration "
        "local_function_statement"
    ),
    types=_kinds(
        "class_declaration struct_declaration interface_declaration enum_declaration "
        "record_declaration"
    ),
    properties=_kinds(
        "property_declaration event_declaration variable_declarator enum_member_declaration "
        "parameter"
    ),
    namespaces=_kinds("namespace_declaration file_scoped_namespace_declaration"),
    data=_kinds("using_directive attribute_list block expression_statement"),
    names_of=names.in_csharp,
)
_RUBY = Language(
    "ruby",
    "tree_sitter_ruby.language",
    functions=_kinds("method singleton_method"),
    types=_kinds("class module assignment"),  # `Point = Struct.new do` holds methods too
    properties=_kinds("assignment alias call"),
    data=_kinds("string array hash heredoc_body"),
    annotating=_kinds("sig desc"),
    names_of=names.in_ruby,
)
_PHP = Language(
    "php",
    "tree_sitter_php.language_php",
    functions=_kinds("function_definition method_declaration"),
    types=_kinds("class_declaration interface_declaration trait_declaration enum_declaration"),
    properties=_kinds("const_element property_element enum_case function_call_expression"),
    namespaces=_kinds("namespace_definition"),
    data=_kinds("array_creation_expression namespace_use_declaration attribute_list"),
    names_of=names.in_php,
)
_SWIFT = Language(
    "swift",
    "tree_sitter_swift.language",
    functions=_kinds(
        "function_declaration protocol_function_declaration init_declaration deinit_declaration "
        "subscript_declaration typealias_declaration macro_declaration"
    ),
    types=_kinds("class_declaration protocol_declaration"),  # also structs, enums and extensions
    properties=_kinds(
        "property_declaration protocol_property_declaration enum_entry associatedtype_declaration"
    ),
    data=_kinds("import_declaration statements"),
    names_of=names.in_swift,
)
_SHELL = Language(
    "shell",
    "tree_sitter_bash.language",
    functions=_kinds("function_definition"),
    types=frozenset(),
    bindings={"variable_assignment": ("name", "value")},
    data=_kinds("command string heredoc_body array"),
    closures=True,
    salvaged=skeletons.of_shell,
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
        (".kt .kts", _KOTLIN),
        (".cs .csx", _CSHARP),
        (".rb .rake .gemspec .ru .rbi .podspec", _RUBY),
        (".php .phtml", _PHP),
        (".swift", _SWIFT),
        (".sh .bash .zsh .ksh", _SHELL),
    )
    for suffix in suffixes.split()
}
_BY_NAME = dict.fromkeys(
    _kinds("Rakefile Gemfile Guardfile Capfile Vagrantfile Podfile Fastfile Brewfile"), _RUBY
)
_BY_PROGRAM = {
    "python": _PYTHON,
    "node": _JAVASCRIPT,
    "ruby": _RUBY,
    "php": _PHP,
    **dict.fromkeys(_kinds("sh bash dash ksh zsh"), _SHELL),
}
_SHEBANG = re.compile(r"#! ?\S*/(?:env +(?:-\S+ +)*)?([a-z]+)[\d.]*\s")


def suffix_of(file: str) -> str:
    return splitext(file)[1].lower()


def language_of(file: str, text: str = "") -> Language | None:
    """By its name. With its text, also by the program that a script's first line names."""
    language = _BY_SUFFIX.get(suffix_of(file)) or _BY_NAME.get(basename(file))
    if not language and (shebang := _SHEBANG.match(text)):
        return _BY_PROGRAM.get(shebang[1])
    return language


@functools.cache
def parser_for(grammar: str) -> "Parser | None":
    """`None` if this machine lacks the grammar, or has one that its tree-sitter cannot load."""
    module, _, function = grammar.partition(".")
    try:
        import tree_sitter  # only the worker process needs it

        tables = getattr(importlib.import_module(module), function)()
        return tree_sitter.Parser(tree_sitter.Language(tables))
    except (ImportError, ValueError):
        return None
