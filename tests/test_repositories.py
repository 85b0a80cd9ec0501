import pytest

from memd.repositories import work_tree_at
from memd.stores.projects import project_of, slug_of
from memd.sync.addresses import place
from memd.sync.git.checkout import work_trees_around
from tests.harness import git, put, repository


@pytest.mark.parametrize(
    ("origin", "slug"),
    [
        ("git@example.com:Acme/shop.git", "example-com-acme-shop-e0c0b1"),
        ("https://user:secret@example.com:8443/Acme/Shop.GIT/", "example-com-acme-shop-e0c0b1"),
        ("example.com:2222/shop", "example-com-2222-shop-e2a807"),
        ("git@example.com:/srv/shop/.git", "example-com-srv-shop-5adeaf"),
        ("ssh://git@example.com/~ana/shop", "example-com-ana-shop-dcebad"),
        ("example.com:", "example-com-a379a6"),
        ("file://server/srv/Shop.git", "server-srv-shop-a34f60"),
        ("file:///nowhere/Shop.git", "nowhere-shop-24d44a"),
        ("/nowhere/a/../Shop/.git/", "nowhere-shop-24d44a"),
        ("/nowhere/a:b.git", "nowhere-a-b-931056"),
        ("https://example.com/Straße", "example-com-stra-e-b348a0"),
    ],
)
def test_slugs_are_stored_names_and_stay_as_released(root, origin, slug):
    assert project_of(repository(root / "main", origin)).slug == slug


@pytest.mark.parametrize(
    ("origin", "path"),
    [
        ("../Up.git", "Up"),
        ("HTTPS://example.com/shop", "main/HTTPS:/example.com/shop"),
        ("https://example.com", "main/https:/example.com"),
        (None, "main"),
    ],
)
def test_any_other_origin_is_a_path_from_the_main_work_tree(root, origin, path):
    assert project_of(repository(root / "main", origin)).slug == slug_of(f"{root}/{path}")


def test_the_spellings_of_one_remote_are_one_place():
    spellings = {
        "example.com/acme/shop": [
            "git@example.com:Acme/shop.git",
            "HTTPS://ana:***@example.com/acme/shop/",
            "git+ssh://git@example.com:2222/acme/shop.git/",
        ],
        "/srv/shop": ["/srv/shop.git/", "file:///srv/shop"],
        "[::1]/shop": ["ssh://git@[::1]/shop.git", "https://[::1]/shop"],
        "": [""],
    }
    for expected, urls in spellings.items():
        assert set(map(place, urls)) == {expected}


def test_a_linked_work_tree_has_a_git_folder_of_its_own_and_shares_one(root):
    main = repository(root / "main")
    git(main, "commit", "-q", "--allow-empty", "-m", "Start")
    git(main, "worktree", "add", "-q", main / "linked")
    linked, outer = work_trees_around(main / "linked/deep")
    assert linked == (main / "linked", main / ".git/worktrees/linked", main / ".git")
    assert outer == (main, main / ".git", main / ".git")
    assert linked.main == outer.main == main


def test_what_only_looks_like_a_work_tree_is_none(root):
    (root / "empty/.git").mkdir(parents=True)
    put(root / "moved/.git", "gitdir: ../gone\n")
    assert work_tree_at(root / "empty") is work_tree_at(root / "moved") is None
