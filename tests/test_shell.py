import pytest

from memd.shell import Pipeline, pipelines, without_quoted


def test_a_line_is_split_into_pipelines_and_their_stages():
    assert pipelines("cd app && make 2>&1 | tail -5; echo done") == [
        Pipeline(["cd app"], "&&"),
        Pipeline(["make 2>&1", "tail -5"], ";"),
        Pipeline(["echo done"], ""),
    ]


@pytest.mark.parametrize(
    ("command", "stages"),
    [
        ("", []),
        ("grep 'a|b; c' x.py", ["grep 'a|b; c' x.py"]),
        (r"find . -exec ls {} \; |& wc", [r"find . -exec ls {} \;", "wc"]),
        ("# it's slow\nmake '#' |\n tail  # don't flood", ["make '#'", "tail"]),
        ("CI=1 timeout 60 sudo make", ["make"]),
        ("bash -lc 'cat a.py | head'", ["cat a.py", "head"]),
        ("bash -lc 'unclosed", ["bash -lc 'unclosed"]),
        ("python - <<'END' | tail\nimport a; b | c\nEND\nls", ["python -", "tail", "ls"]),
        ("cat <<A\na\nA\ncat <<-A\n\tb\n\tA\nls", ["cat", "cat", "ls"]),
        ("cat <<END\nE\nEN\nEND\nls", ["cat", "ls"]),
        ("echo $((1<<4))\nls", ["echo $((1<<4))", "ls"]),
        ("cat <<END\nE\nls", ["cat <<END", "E", "ls"]),
    ],
)
def test_each_stage_starts_with_its_program(command, stages):
    assert [stage for pipeline in pipelines(command) for stage in pipeline.stages] == stages


def test_quoted_text_is_not_for_the_shell():
    assert without_quoted("""echo 'a > b' "c > d" > e""").split() == ["echo", ">", "e"]
