"""What the user is told about files that do not sync."""

from collections.abc import Collection

from memd.api.sync import Hold

DELETED_HERE = "It is gone from the folder, with most or all of the store."
DELETED_THERE = "The remote deleted it, with most or all of the store."
WENT_BACK_HERE = "It is gone, emptied or older than the team's version, as if from a backup."
WENT_BACK_THERE = "The remote emptied it or went back to an old version, with most of the store."
REWOUND = "The remote's history was rewritten, and no longer has this version."
BRANCH_GONE = "The remote's branch was deleted or emptied."

# For each reason that awaits a decision: what happened, what accepting does, what restoring does.
_HOLDS = {
    DELETED_HERE: ("deleted here", "deletes them for the team", "writes them back"),
    DELETED_THERE: ("deleted on the remote", "deletes them here", "pushes them back"),
    WENT_BACK_HERE: (
        "deleted, emptied or set back here, as by restoring a backup",
        "does the same for the team",
        "brings back the team's versions",
    ),
    WENT_BACK_THERE: (
        "emptied or set back on the remote",
        "does the same here",
        "pushes your versions back",
    ),
    REWOUND: (
        "purged from the remote's history, and agents do not get them",
        "drops those versions here",
        "pushes them back",
    ),
    BRANCH_GONE: (
        "lost when the remote's branch was deleted or emptied, and nothing is sent meanwhile",
        "deletes them here",
        "pushes them back",
    ),
}

COPY_OF_CATALOG = (
    "It repeats a catalog's lines on records that are not shared. Take those out, or share it all "
    "the same with `memd sync --allow ID`."
)
ENCRYPTED = (
    "The remote's .gitattributes would have git encrypt it, which memd cannot do. Commit it with "
    "git, or exempt its path there."
)
HISTORY_FOLLOWS = "The team's records are here. Their history is on its way; yours go out after it."
IGNORED = "A .gitignore in the store names it."
ALL_IGNORED = "The store's .gitignore names every record or cannot be read, so none goes out."
NO_ROOM = "The remote has a link, a folder or a file where this would go. Rename it."
TOO_LARGE = "The team's version is over the limit of 4 MiB. Split it with git."


def awaits_decision(reason: str) -> bool:
    return reason in _HOLDS


def can_be_allowed(reason: str) -> bool:
    """Ledgers keep a reason as its text alone."""
    return "`memd sync --allow ID`" in reason


def choice(reason: str, files: int) -> Hold:
    _, accepting, restoring = _HOLDS[reason]
    return {"reason": reason, "files": files, "accept": accepting, "restore": restoring}


def hold(reason: str, files: Collection[str]) -> str:
    event, accepting, restoring = _HOLDS[reason]
    if len(files) == 1:
        subject = f"1 file, {min(files)}, is held because it was"
    else:
        subject = f"{len(files)} files, such as {min(files)}, are held because they were"
    return (
        f"{subject} {event}: `memd sync --accept-deletions` {accepting}, and "
        f"`memd sync --restore-deleted` {restoring}."
    )


def code_branch(branch: str) -> str:
    return (
        f"The branch {branch} holds code, so nothing is synced: give the store a branch of its own "
        "with `memd share --store NAME --branch memd`."
    )


def too_many_files(limit: str) -> str:
    return f"Nothing is sent, since the branch would pass {limit}. Split the store."


def credential(kind: str) -> str:
    return (
        f"It seems to hold a credential ({kind}). Take that out, or share it all the same with "
        "`memd sync --allow ID`."
    )


def refused(words: str, *, is_deletion: bool) -> str:
    if is_deletion:
        return (
            f"The host refuses its deletion ({words}). Bring it back with `memd restore ID`, or "
            "allow that there and run `memd sync --allow ID`."
        )
    return (
        f"The host refuses it ({words}). Take out what it objects to, or allow that there and run "
        "`memd sync --allow ID`."
    )


def searching(words: str) -> str:
    said = f" ({words})" if words else ""
    return (
        f"The host refuses some record{said}. memd is finding out which, in a few pushes a minute, "
        "and will send the others."
    )


def dead_links(catalog: str, targets: Collection[str]) -> str:
    more = f" and {len(targets) - 1} more" if len(targets) > 1 else ""
    return (
        f"Lines of {catalog} stay here because they name what is no shared record "
        f"({min(targets)[:80]}{more}). They go out with it, or with `memd sync --allow {catalog}`."
    )


def earlier_copy(file: str, why: str, name: str) -> str:
    renamed = f" as {name}" if name != file else ""
    return (
        f"{file} is {why} and stays here, but the team has an earlier copy{renamed}. "
        "Deleting the record would delete that too."
    )
