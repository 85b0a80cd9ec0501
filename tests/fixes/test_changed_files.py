import math

from memd.fixes.changed_files import changed_files
from tests.harness import git, put, repository


def test_an_edit_in_another_work_tree_is_none_of_this_one(root):
    top = repository(root / "top")
    git(top, "commit", "--allow-empty", "-m", "Start")
    git(top, "worktree", "add", "trees/feature")
    put(top / "src/a.py", "text"), put(top / "trees/feature/a.py", "text")
    assert [file for _, file in changed_files(top, (0, math.inf), [])] == [f"{top}/src/a.py"]
