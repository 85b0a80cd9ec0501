import errno
import io
import os
import subprocess
import sys

import pytest

from memd.api.base import PlaceParams
from memd.errors import StorageError
from memd.stores.projects import project_of, slug_of
from tests.harness import git, put, repository, wait_until

ALIAS = '[url "git@example.com:"]\n\tinsteadOf = e\n[url "git@example.com:"]\n\tinsteadOf = ex:\n'
SLUG = slug_of("example.com/acme/app")


@pytest.mark.parametrize(
    "file", ["tester/.gitconfig", "tester/.config/git/config", "system", "app/.git/config"]
)
def test_an_alias_counts_in_each_of_gits_files(root, monkeypatch, file):
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(root / "system"))
    app = repository(root / "app", "ex:acme/app")
    assert project_of(app).slug == slug_of("ex/acme/app")
    put(root / file, ((root / file).read_text() if (root / file).exists() else "") + ALIAS)
    assert git(app, "remote", "get-url", "origin") == "git@example.com:acme/app\n"
    assert project_of(app).origin_slugs == (SLUG, slug_of("ex/acme/app"))


@pytest.mark.parametrize(
    ("section", "applies"),
    [
        ("include", True),
        ('includeIf "gitdir:~/work/"', True),
        ('includeIf "gitdir/i:WORK/"', True),
        ('includeIf "gitdir:./work/"', True),
        ('includeIf "hasconfig:remote.*.url:ex:acme/**"', True),
        ('includeIf "gitdir:~/play/"', False),
    ],
)
@pytest.mark.parametrize("path", ["aliases", "~/aliases"])
def test_an_alias_counts_in_an_included_file_that_comes_later(root, section, applies, path):
    app = repository(root / "tester/work/app", "ex:acme/app")
    put(root / "tester/.gitconfig", f"[{section}]\n\tpath = {path}\n")
    wait_until(lambda: project_of(app) is project_of(app))
    put(root / "tester/aliases", ALIAS)
    assert git(app, "remote", "get-url", "origin").startswith("git@") == applies
    assert (project_of(app).slug == SLUG) == applies


def test_a_broken_global_config_changes_nothing(root):
    app = repository(root / "app", "git@example.com:acme/app")
    put(root / "tester/.gitconfig", b"[url \xff\ninsteadOf")
    assert project_of(app).slug == SLUG


def test_without_an_alias_dulwich_is_not_imported(root):
    code = (
        "import sys, pathlib; from memd.stores.projects import project_of;"
        "print(project_of(pathlib.Path.cwd()).slug, 'dulwich' in sys.modules)"
    )
    app = repository(root / "app", "git@example.com:acme/app")
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=app, text=True)
    assert printed.split() == [SLUG, "False"]


def deny(monkeypatch, is_denied, calls):
    """As macOS does, whatever a file's mode."""

    def guarded(call):
        def guard(path, *arguments, **options):
            if is_denied(str(path)):
                raise PermissionError(errno.EPERM, "Operation not permitted", str(path))
            return call(path, *arguments, **options)

        return guard

    for module, name in calls:
        monkeypatch.setattr(module, name, guarded(getattr(module, name)))


READING = [(io, "open"), (os, "listdir")]
ALL = [*READING, (os, "stat"), (os, "lstat")]


@pytest.mark.parametrize("calls", [READING, ALL])
@pytest.mark.parametrize(("system", "remedy"), [("darwin", "Full Disk"), ("linux", "Give the")])
def test_a_denied_project_is_an_error_and_not_the_brain(local, root, calls, system, remedy):
    app = repository(root / "Documents/app")
    place = PlaceParams(cwd=str(put(app / "src/a.py", "").parent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", system)
        deny(patch, lambda path: path.startswith(f"{root}/Documents/"), calls)
        with pytest.raises(StorageError, match=f"denies memd access to {app}.*{remedy}"):
            local.stores.to_write(None, place)
        assert local.stores.to_write("notes", place).name == "notes"
        assert project_of(app) is None
    assert local.stores.own_spec(place).kind == "project"


def test_a_denied_folder_further_up_is_no_matter(local, root):
    app, plain = repository(root / "up/app"), put(root / "up/plain/a", "").parent
    with pytest.MonkeyPatch.context() as patch:
        deny(patch, lambda path: path.startswith(f"{root}/.git"), ALL)
        assert local.stores.own_spec(PlaceParams(cwd=str(app))).kind == "project"
        assert local.stores.own_spec(PlaceParams(cwd=str(plain))).kind == "brain"
