"""store add, store list, store remove and reindex."""

import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from memd import config
from memd.api.stores import Reindexed, Removed, StoreStatus
from memd.cli import options
from memd.cli.output import emit, say, show_progress, table, warn
from memd.cli.wrapping import whole
from memd.client import Client
from memd.paths import Paths, absolute
from memd.wording import counted

_NO_STORES = "There are no stores. `memd store add FOLDER` adds one."


def define_store(parser: ArgumentParser) -> None:
    action = options.actions_of(parser)
    example = "~/team-memory --remote git@example.com:acme/memory.git"
    add = action("add", _add, "index a folder, and keep following it", example)
    add.add_argument("path", help="the folder; it is made if need be")
    add.add_argument("--name", help="the folder's name, unless given")
    add.add_argument("--project", metavar="DIR", help="show its records in this project alone")
    add.add_argument("--remote", metavar="URL", help="sync it with this git repository")
    add.add_argument("--branch", help="main, unless given")
    add.add_argument("--catalog", choices=("auto", "index", "memory", "none"))
    action("list", _list, "list all stores")
    remove = action("remove", _remove, "stop following a store; its files stay", "x")
    remove.add_argument("name")


def define_reindex(parser: ArgumentParser) -> None:
    parser.add_argument("--store", metavar="NAME", help="only this store")
    options.runs(parser, _reindex)


def show_stores(stores: list[StoreStatus]) -> None:
    rows = ((s["name"], s["records"], s["sync"]["state"], s["path"]) for s in stores)
    table(("store", "records", "sync", "path"), rows, prose=())
    if not stores:
        warn(_NO_STORES)


def _add(arguments: Namespace) -> None:
    client, path = Client(), os.path.realpath(absolute(arguments.path))
    remote = options.remote(arguments.remote)

    def add() -> StoreStatus:
        return client.store_add(
            path=path,
            name=arguments.name,
            project=arguments.project or None,
            remote=remote,
            branch=arguments.branch,
            catalog=arguments.catalog,
            cwd=options.here() if remote else None,
        )

    def show(store: StoreStatus) -> None:
        records = counted(store["records"], "record")
        say(f"Added {store['name']}: {records} in {whole(store['path'])}")
        warn(*store["problems"], *store["sync"].get("warnings", ()))

    emit(arguments, _with_progress(add, client, path) if sys.stderr.isatty() else add(), show)


def _with_progress(add: Callable[[], StoreStatus], client: Client, path: str) -> StoreStatus:
    client.status()  # starts the daemon, so that two threads do not
    pool = ThreadPoolExecutor(1)
    added = pool.submit(add)
    pool.shutdown(wait=False)
    try:
        show_progress("Indexing")
        while not wait([added], timeout=0.1).done:
            for store in client.status()["stores"]:
                if store["path"] == path and store["indexing"]:
                    total = store["records"] + store["indexing"]
                    show_progress(f"Indexing {store['records']:,} of {total:,}")
    finally:
        show_progress("")
    return added.result()


def _list(arguments: Namespace) -> None:
    emit(arguments, {"stores": Client().status()["stores"]}, lambda r: show_stores(r["stores"]))


def _remove(arguments: Namespace) -> None:
    paths = Paths.from_environment()
    entry = config.parse(config.read_text(paths.config), paths.config).stores.get(arguments.name)

    def show(removed: Removed) -> None:
        say(f"Removed {removed['name']}. Its files stay in {whole(removed['path'])}")
        say(_way_back(removed, entry, paths))

    emit(arguments, Client().store_remove(name=arguments.name), show)


def _way_back(removed: Removed, entry: config.StoreConfig | None, paths: Paths) -> str:
    name, path = removed["name"], removed["path"]
    command, until_then = ["memd", "store", "add", path], ""
    if name == config.BRAIN:
        until_then = " Until then, saving outside a repository needs --store."
    elif os.path.dirname(path) == os.path.realpath(paths.projects):
        until_then = " Until then, saving in its project needs another store."
    elif entry is None:
        return "It is in use again as soon as MEMD_STORE_DIR names it."
    elif entry.used_in:
        return "`memd share` brings it back, in a project whose .memd.toml names it."
    else:
        command += ["--name", name]
        if entry.project:
            project = os.path.expanduser(os.path.expandvars(entry.project))
            command += ["--project", str(paths.config.parent / project)]
    sync = ", and `memd share` syncs it again" if entry and entry.sync.is_on else ""
    return f"`{shlex.join(command)}` brings it back{sync}.{until_then}"


def _reindex(arguments: Namespace) -> None:
    def show(result: Reindexed) -> None:
        for store in result["stores"]:
            say(f"{store['name']}: {counted(store['records'], 'record')}")
        if not result["stores"]:
            warn(_NO_STORES)

    emit(arguments, Client().reindex(store=arguments.store), show)
