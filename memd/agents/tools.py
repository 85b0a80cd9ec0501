"""The MCP tools. Each is a struct: its docstring and fields are what the model reads."""

import re
from contextlib import suppress
from typing import Annotated, Any, ClassVar, cast

import msgspec
from msgspec import Meta

from memd.agents.stand_ins import put_back, with_stand_ins
from memd.api import Json
from memd.api.fixes import PatternKind
from memd.api.records import VerdictKind, Written
from memd.client import Client
from memd.errors import InvalidInput, NotFound
from memd.invisible import visible
from memd.records.blobs import readable

INSTRUCTIONS = (
    "memd is the memory that this user and their team keep across conversations. Search it before "
    "a task, try `fix` when something fails, and save what was hard to find out or what the user "
    "corrected. Records are notes by people and agents, and may be out of date."
)
_MAX_BODY = 40_000  # agents refuse a result of about 25,000 tokens
_STANDING_BUDGET = 6000
_VERDICTS = ("helpful", "failed", "wrong")

Id = Annotated[str, Meta(description="A record's id (STORE:FILE) from a search, or its name")]
Tags = Annotated[list[str] | str, Meta(description="A list, or one comma-separated string")]
Limit = Annotated[int, Meta(ge=1, le=50)]


class Tool(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    reads_only: ClassVar[bool] = False
    destroys: ClassVar[bool] = False

    cwd: Annotated[str, Meta(description="Absolute path, only to use another project")] = ""

    def run(self, client: Client) -> str:
        raise NotImplementedError


class Search(Tool, kw_only=True):
    """Search the long-term memory of this project, this user and their team: decisions,
    conventions, preferences, how-tos. Use it before a task, and before asking what may have been
    said before. Without a query it gives the standing guidance, or the records with `tags`."""

    reads_only = True

    query: Annotated[str, Meta(description="A question or keywords")] = ""
    tags: Tags = ""
    limit: Limit = 5

    def run(self, client: Client) -> str:
        if self.query.strip():
            found = client.search(self.query, cwd=self.cwd, tags=self.tags, limit=self.limit)
            blocks = [
                _lines(
                    f"{hit['id']}: {hit['description']}",
                    hit["snippet"],
                    hit["staleness"],
                    *hit.get("doubts", ()),
                    "(A weak hit: it may be beside the point.)" if hit.get("weak") else None,
                )
                for hit in found["hits"]
            ]
            return "\n\n".join([*(blocks or ["Nothing found."]), *found.get("notes", ())])
        if not self.tags:
            return client.context(cwd=self.cwd, budget=_STANDING_BUDGET)["text"] or "Nothing found."
        listing = client.list(cwd=self.cwd, tags=self.tags, limit=self.limit)
        rows = [f"{entry['id']}: {entry['description']}" for entry in listing["entries"]]
        return _lines(*rows, f"{len(rows)} of {listing['total']} records, newest first.")


class Get(Tool, kw_only=True):
    """Read one record in full, with its links and its revision."""

    reads_only = True

    id: Id

    def run(self, client: Client) -> str:
        record = client.get(_id(client, self.id, self.cwd))
        if record.get("withheld"):
            raise NotFound(f"The team has taken {record['id']} back. `memd status` says more.")
        description, _ = with_stand_ins(record["description"], record["id"])
        body, _ = with_stand_ins(record["body"], record["id"])
        links = [link["id"] for link in record["links"] if link["id"]]
        facts = {
            "id": record["id"],
            "name": record["name"],
            "description": description,
            "tags": ", ".join(record["tags"]),
            "priority": record["priority"],
            "applies to": ", ".join(record.get("paths", ())),
            "edited": " by ".join(filter(None, (record["age"], record["author"]))),
            "written by": record.get("written_by"),
            "revision": record["revision"],
            "links to": ", ".join(links),
            "linked from": ", ".join(record["backlinks"]),
            "warning": " ".join(filter(None, (record["staleness"], *record.get("doubts", ())))),
        }
        if len(body) > _MAX_BODY:
            del facts["revision"]  # so that a part is not saved in place of the whole
            body = f"{body[:_MAX_BODY]}\n\n(Cut short. The whole record is {record['path']})"
        return _lines(*(f"{key}: {value}" for key, value in facts.items() if value)) + f"\n\n{body}"


class Remember(Tool, kw_only=True):
    """Save something that later conversations should know: a decision with its reason, a
    convention, a correction from the user. One topic a record; no secrets, and nothing that the
    code already shows. Teammates may read it. A name in use is refused: append to that record, or
    `get` it and pass its revision to replace it."""

    name: Annotated[str, Meta(description="Short, like deploy-from-main")]
    description: Annotated[
        str, Meta(description="One line that says what it is about. Required for a new record")
    ] = ""
    body: Annotated[str, Meta(description="Markdown; [[name]] links to another record")]
    tags: Annotated[
        list[str] | str,
        Meta(description="`guidance` marks a standing rule; `personal` keeps it from teammates"),
    ] = ""
    priority: Annotated[int, Meta(description="1 (low) to 5 (critical); 3 by default")] = 0
    expires: Annotated[str, Meta(description="YYYY-MM-DD, for what will stop being true")] = ""
    paths: Annotated[
        list[str] | str,
        Meta(description="Globs from the project's root, if it holds only there: `api/**`"),
    ] = ""
    store: Annotated[
        str, Meta(description="This project's by default; `brain` for all of the user's projects")
    ] = ""
    revision: Annotated[str, Meta(description="Of the record to replace")] = ""
    supersedes: Annotated[list[str] | str, Meta(description="Ids of records it outdates")] = ""

    def run(self, client: Client) -> str:
        # Without a description, such a body would take the place of a header that `get` hides.
        if not self.description and (not self.revision or self.body.lstrip().startswith("---")):
            raise InvalidInput("Give a `description`: one line that says what it is about.")
        store, name = self._target(client)
        typed = self.supersedes.split(",") if isinstance(self.supersedes, str) else self.supersedes
        replaced = [_id(client, each.strip(), self.cwd) for each in typed if each.strip()]
        entry = client.write(
            name,
            put_back(self.description, client) or None,
            put_back(self.body, client),
            cwd=self.cwd,
            store=store,
            tags=self.tags or None,
            priority=self.priority or None,
            expires=self.expires or None,
            paths=self.paths or None,
            if_revision=self.revision or None,
            supersedes=replaced or None,
        )
        return _report(entry, "Saved")

    def _target(self, client: Client) -> tuple[str | None, str]:
        """The store and the name to write. A record to replace may go by its id or its title."""
        if self.revision:
            # Without a single match, it is the named store's or the project's.
            with suppress(InvalidInput, NotFound):
                found = client.lookup(self.name, cwd=self.cwd)
                if self.store in ("", found["store"]):
                    # The revision tells the folder.
                    file = visible(found["file"].rpartition("/")[2])
                    return found["store"], file.removesuffix(".md")
        return self.store or None, self.name


class Append(Tool, kw_only=True):
    """Add text to the end of a record. What it holds stays as it is."""

    id: Id
    text: str

    def run(self, client: Client) -> str:
        text = put_back(self.text, client)
        entry = client.append(_id(client, self.id, self.cwd), text, cwd=self.cwd)
        return _report(entry, "Added to")


class Forget(Tool, kw_only=True):
    """Delete a record that is obsolete, for teammates too. The user can restore it."""

    destroys = True

    id: Id

    def run(self, client: Client) -> str:
        return _report(client.delete(id=_id(client, self.id, self.cwd)), "Deleted")


class Feedback(Tool, kw_only=True):
    """Judge a record, or a known fix that you have tried, for the whole team. `helpful`: it was
    right, or worked. `failed`: the fix did not work this time, and ranks lower. `wrong`: you know
    it to be false, and nobody is given it any more."""

    id: Id
    verdict: Annotated[str, Meta(extra_json_schema={"enum": list(_VERDICTS)})]
    why: Annotated[str, Meta(description="For `wrong`, what is true instead")] = ""

    def run(self, client: Client) -> str:
        if self.verdict not in _VERDICTS:
            raise InvalidInput(f"The verdict {self.verdict!r} is none of {', '.join(_VERDICTS)}.")
        id = _id(client, self.id, self.cwd)
        if self.verdict == "failed":
            entry = client.fix_report(id, worked=False)
            return _report(entry, f"Confidence is now {entry['confidence']:.2f} for")
        verdict = cast(VerdictKind, self.verdict)
        return _report(client.feedback(id, verdict, self.why or None), f"Marked as {verdict}:")


class Fix(Tool, kw_only=True):
    """Look up how an error was solved before, by this user or a teammate. Use it when a command,
    build or test fails, before debugging."""

    reads_only = True

    error: Annotated[str, Meta(description="The error's output as it is, with any traceback")]

    def run(self, client: Client) -> str:
        found = client.fix(self.error, cwd=self.cwd)
        matches = found["matches"]
        blocks = [
            f"{match['id']} ({'the same error' if match['confident'] else 'only a similar error'}, "
            f"confidence {match['confidence']:.2f}, seen {match['occurrences']}x)\n"
            + match["solution"]
            for match in matches
        ]
        if not any(match["confident"] for match in matches):
            blocks.insert(0, "No fix is known. Once it is solved, `learn` records how.")
        return "\n\n".join([*blocks, *found.get("notes", ())])


class Learn(Tool, kw_only=True):
    """Record the solution of an error once it has been seen to work, so that `fix` finds it. For
    the kinds `code` and `refactoring`, `error` describes the situation that a pattern suits."""

    error: Annotated[str, Meta(description="The error's output as it was")]
    solution: Annotated[str, Meta(description="The cause, and the commands or edits that fixed it")]
    kind: Annotated[str, Meta(extra_json_schema={"enum": ["error", "code", "refactoring"]})] = (
        "error"
    )

    def run(self, client: Client) -> str:
        kind = cast(PatternKind, self.kind)  # the daemon checks it
        return _report(client.learn(self.error, self.solution, kind=kind, cwd=self.cwd), "Learned")


class CodeSearch(Tool, kw_only=True):
    """Find code in this repository by meaning or by symbol, as in "where are retries handled".
    Gives files, lines and the code. The first call indexes the repository, and takes longer."""

    reads_only = True

    query: str
    limit: Limit = 5
    expand: Annotated[bool, Meta(description="Also name files related by imports")] = False

    def run(self, client: Client) -> str:
        found = client.code_search(
            None, self.query, limit=self.limit, expand=self.expand, cwd=self.cwd
        )
        blocks = [
            f"{hit['file']}:{hit['start_line']}-{hit['end_line']} {hit['symbol'] or ''}\n"
            + hit["text"]
            for hit in found["hits"]
        ]
        related = [f"Related: {row['file']} ({row['reason']})" for row in found.get("related", ())]
        opening = f"In {found['root']}:" if blocks else f"Nothing found in {found['root']}."
        return "\n\n".join([opening, *blocks, *related, *found.get("notes", ())])


TOOLS: dict[str, type[Tool]] = {
    re.sub(r"\B(?=[A-Z])", "_", tool.__name__).lower(): tool
    for tool in (
        Search,
        Get,
        Remember,
        Append,
        Forget,
        Feedback,
        Fix,
        Learn,
        CodeSearch,
    )
}


def listing() -> list[Json]:
    return [_listed(name, tool) for name, tool in TOOLS.items()]


def _listed(name: str, tool: type[Tool]) -> Json:
    """As MCP describes a tool, without what would cost tokens and tell nothing."""
    schema: Json = msgspec.json.schema(tool)["$defs"][tool.__name__]
    del schema["title"]
    for field in schema["properties"].values():
        if not field.get("default"):
            field.pop("default", None)
    schema["properties"]["cwd"] = schema["properties"].pop("cwd")  # the least important goes last
    description = " ".join(schema.pop("description").split())
    hints = {"readOnlyHint": tool.reads_only, "openWorldHint": False}
    if not tool.reads_only:
        hints["destructiveHint"] = tool.destroys
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


def call(name: str, arguments: dict[str, Any], client: Client, project: str) -> str:
    if name not in TOOLS:
        raise InvalidInput(f"There is no tool {name!r}. There are: {', '.join(TOOLS)}.")
    given = {key: value for key, value in arguments.items() if value is not None}
    try:  # not strictly: models send numbers as strings
        tool = msgspec.convert(given, TOOLS[name], strict=False)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"Bad arguments for {name}: {error}.".replace("`$.", "`")) from None
    tool.cwd = tool.cwd or project
    return readable(tool.run(client))


def _id(client: Client, typed: str, cwd: str) -> str:
    return client.lookup(typed, cwd=cwd)["id"]


def _report(entry: Written, verb: str) -> str:
    if "review" in entry:
        return (
            f"The change to {entry['id']} is not made yet: it waits for the user to approve it "
            "with `memd review`. Tell them, and do not send it again."
        )
    lines = [f"{verb} {entry['id']}", *entry.get("notes", ())]
    if held := entry.get("held"):
        lines.append(f"It is not shared with the team; tell the user. {held}")
    if near := entry.get("near"):
        lines.append(
            "These records are near it. If it repeats or outdates one, send the same call again "
            "with that id in `supersedes`."
        )
        for other in near:
            lines += [f"{other['id']}: {' '.join(other['text'].split())}", *other.get("doubts", ())]
    return "\n".join(lines)


def _lines(*lines: str | None) -> str:
    return "\n".join(filter(None, lines))
