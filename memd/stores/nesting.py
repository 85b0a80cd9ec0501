"""Which folders of a repository belong to another."""

import os
from pathlib import Path

from memd.stores.projects import project_of


def is_other_work_tree(root: Path, folder: str) -> bool:
    """Whether a walk from `root` has met a linked work tree or a clone, which git leaves out too.

    A submodule is a part of its repository, and a plain folder of clones has them as its parts.
    """
    if not os.path.lexists(f"{folder}/.git"):
        return False
    outer, inner = project_of(Path(folder).parent), project_of(Path(folder))
    if outer is None or inner is None:
        return False
    if inner.tree.common == outer.tree.common:  # also while git is still making it
        return True
    is_submodule = inner.superproject is not None and inner.tree.git == inner.tree.common
    return not is_submodule and outer.root.is_relative_to(root)
