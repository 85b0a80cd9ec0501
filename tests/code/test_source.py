import json
import textwrap

import pytest

from memd.code.source import prepared
from memd.code.worker import Job, _outcome
from tests.harness import blob, put

CODE = ["def churn_rate(users):\n", '    return users["gelöscht"].mean()']
PLOT = {"data": {"image/png": blob(2**20), "text/plain": ["<Figure>"]}, "source": ["sankey"]}
CELLS = [
    {"cell_type": "markdown", "attachments": {"a.png": {"image/png": blob()}}, "source": "A\nB"},
    {"cell_type": "code", "outputs": [], "source": []},
    {"cell_type": "code", "outputs": [PLOT], "source": CODE},
]


def lines_indexed(analysed):
    return {
        number: line
        for passage in analysed.passages
        for number, line in enumerate(passage.text.split("\n"), passage.line)
        if line.strip()
    }


@pytest.mark.parametrize(
    "literal",
    [
        f'"data:image/png;base64,{blob(30_000)}"',
        '"""\n' + textwrap.fill(blob(30_000), 76) + '\n"""',
        "(\n" + "".join(f'    "{line}"\n' for line in textwrap.wrap(blob(30_000), 76)) + ")",
    ],
    ids=["uri", "wrapped", "strings"],
)
def test_a_blob_in_source_is_left_out_and_moves_no_line(literal):
    text = f"LOGO = {literal}\n\n\ndef draw_logo():\n    return LOGO\n"
    source, analysed = prepared("logo.py", text.encode())
    assert set(source.defines) == {"LOGO", "draw_logo"}
    assert lines_indexed(analysed)[text.count("\n")] == "    return LOGO"
    assert set(analysed.terms.split()) == {"logo", "py", "def", "draw", "drawlogo", "return"}


@pytest.mark.parametrize(
    "data",
    [
        "b'" + "\\x8f\\x01" * 400 + "'",
        "[" + "0x1f, " * 400 + "]",
        "'<path d=\"" + "M12.5 3.2c-1.1 0-2 .9-2 2z" * 99 + "\"/>'",
    ],
    ids=["escapes", "numbers", "svg"],
)
def test_data_in_digits_does_not_make_a_file_minified(data):
    _, analysed = prepared("logo.py", f"A = {data}\n\ndef draw():\n    pass\n".encode())
    assert "draw" in analysed.terms.split()
    assert max(len(passage.text) for passage in analysed.passages) < 100


def test_minified_code_stays_out_also_with_a_blob():
    assert not prepared("a.js", f'{"var a=1;" * 500}b="{blob()}"'.encode())[1].passages


def test_of_a_notebook_only_the_cells_count_however_large_its_plots(root):
    text = json.dumps({"cells": CELLS, "nbformat": 4}, indent=1)
    put(root / "churn.ipynb", text)
    lines = lines_indexed(_outcome(Job(str(root), "churn.ipynb", None)).parsed[1])
    assert [*lines.values()] == ["A B", CODE[0].rstrip(), CODE[1]]
    in_file = [text.split("\n")[number - 1] for number in lines]
    assert "A\\nB" in in_file[0] and "churn_rate" in in_file[1] and "mean()" in in_file[2]


def test_a_notebook_on_one_line_or_with_conflict_markers_is_found_too():
    for text in json.dumps({"cells": CELLS}), "<<<<<<< HEAD\n" + json.dumps(CELLS, indent=1):
        terms = prepared("a.ipynb", text.encode())[1].terms.split()
        assert "churnrat" in terms and len(terms) < 100
