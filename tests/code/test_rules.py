import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memd.code.rules import CodeRules
from memd.records.scan import scan
from tests.harness import git, put, repository

FILES = ["a.py", "b.txt", "out/a.py", "src/a.py", "src/out/b.txt", "src/deep/out", "src/deep/a.py"]
GLOBS = "out out/ /out *.py /a.py src/* src/** **/deep * */ deep/a.py [ab].txt [ #x"
PATTERNS = st.sampled_from(GLOBS.split())
IGNORE_FILE = st.lists(st.builds(str.__add__, st.sampled_from(["", "!"]), PATTERNS), max_size=3)


def scanned(folder, apart=()):
    return scan(folder, CodeRules(folder, lambda path: False, apart))


def test_it_ignores_exactly_what_git_ignores(root):
    top = repository(root / "top")
    for file in FILES:
        put(top / file, "text")

    @settings(max_examples=120)
    @given(st.tuples(IGNORE_FILE, IGNORE_FILE, IGNORE_FILE))
    def check(contents):
        places = (".git/info/exclude", ".gitignore", "src/.gitignore")
        for place, lines in zip(places, contents, strict=True):
            put(top / place, "\n".join(lines))
        listed = set(git(top, "ls-files", "--others", "--exclude-standard").split()) & {*FILES}
        found = scanned(top)
        assert set(found.files) == listed
        if "src" in found.folders:  # a root inside the repository
            inner = {f"src/{file}" for file in scanned(top / "src").files}
            assert inner == {file for file in listed if file.startswith("src/")}

    check()


def test_a_root_that_its_repository_ignores_is_indexed_all_the_same(root):
    put(repository(root / "top") / ".gitignore", "deps\n*.py\n")
    put(root / "top/deps/lib/a.py", "text")
    assert list(scanned(root / "top/deps/lib").files) == ["a.py"]


def test_the_users_own_ignore_file_counts(root):
    put(root / "tester/.config/git/ignore", "mine.py\n")
    put(repository(root / "top") / "mine.py", "text")
    assert not scanned(root / "top").files


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_ignore_file_from_windows_works_also_outside_a_repository(root, encoding):
    put(root / "top/.gitignore", "out/\r\n".encode(encoding))
    put(root / "top/out/a.py", "text")
    assert scanned(root / "top").folders == [""]


def test_keys_dependencies_and_memds_own_folders_are_left_out(root):
    taken = {"a.py", ".github/ci.yml", ".eslintrc.js", "Makefile", "lock.py"}
    left = (
        ".env .npmrc prod.env tls.pem id_rsa a.min.js yarn.lock package-lock.json a.png "
        ".git/config node_modules/a/a.js env/pyvenv.cfg env/a.py cache/a.txt "
        ".secrets.sh .env.local.php"
    )
    for file in (*taken, *left.split()):
        put(root / "top" / file, "text")
    assert set(scanned(root / "top", [root / "top/cache"]).files) == taken


def test_work_trees_and_clones_inside_are_left_out_but_submodules_are_not(root):
    top, library = repository(root / "all/top"), repository(root / "all/library")
    for each in top, library:
        put(each / "a.py", "text"), git(each, "add", "."), git(each, "commit", "-m", "Start")
    git(top, "worktree", "add", "trees/feature")
    git(top, "clone", str(library), "clones/library")
    git(top, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "part")
    git(top / "part", "worktree", "add", str(top / "trees/of-part"))
    assert set(scanned(top).files) == {"a.py", "part/a.py"}
    assert set(scanned(root / "all").files) == {"library/a.py", "top/a.py", "top/part/a.py"}
    assert set(scanned(top / "trees/feature").files) == {"a.py"}
    assert set(scanned(top / "clones").files) == {"library/a.py"}
