"""Which service answers which method, and the few answers that join several."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import structlog

from memd.api import (
    PROTOCOL,
    VERSION,
    activity,
    checkout,
    code,
    conversations,
    daemon,
    fixes,
    policy,
    records,
    rubrics,
    search,
    stores,
    sync,
    transfer,
)
from memd.api.base import Method, PlaceParams, ScopeParams
from memd.daemon.app import App
from memd.daemon.rpc import Dispatcher
from memd.errors import MemdError
from memd.fixes.failures import errors_in
from memd.fixes.offers import offered
from memd.search import service as searching
from memd.search.reader import Reader
from memd.stores.doubts import doubts
from memd.stores.store import Store
from memd.stores.tidy import tidy
from memd.stores.workplace import own_indexes, workplace_at
from memd.transfer.ingest import ingest

log = structlog.get_logger()

_T = TypeVar("_T")
_Place = TypeVar("_Place", bound=PlaceParams)


def dispatcher_for(app: App) -> Dispatcher:
    dispatcher = Dispatcher(app.stopping.is_set)
    on = dispatcher.add

    def on_work(method: Method[_Place, _T], handler: Callable[[_Place], _T]) -> None:
        """For a query, which shows that someone is at work."""

        def noted(params: _Place) -> _T:
            result = handler(params)
            app.presence.note(params)
            return result

        on(method, noted)

    on(daemon.STATUS, lambda place: _status(app, place))
    on(daemon.SETTLE, lambda _: app.settle())
    on(daemon.STOP, lambda _: _stop(app))
    on(daemon.SSH_AGENT, lambda _: app.ssh_agent.find())

    on_work(records.LIST, app.records.list_entries)
    on(records.GET, app.records.get)
    on_work(records.LOOKUP, app.records.lookup)
    on(records.WRITE, app.records.write)
    on(records.EDIT, app.records.edit)
    on(records.APPEND, app.records.append)
    on(records.DELETE, app.records.delete)
    on(records.RESTORE, app.records.restore)
    on(records.FEEDBACK, app.feedback.give)
    on(records.TRASH, app.records.list_trash)
    on(records.TIDY, lambda params: _tidy(app, params))
    on(records.DOUBTS, lambda scope: doubts(app.stores.scope(scope), app.checkouts.last_caveats()))
    dispatcher.add_stream(records.SUBSCRIBE, app.subscriptions.subscribe)

    on_work(activity.ACTIVITY, app.activity.listing)
    on(activity.UNDO, app.activity.undo)

    on_work(search.SEARCH, lambda params: _search(app, params))
    on_work(search.CONTEXT, lambda params: _context(app, params))
    on(checkout.CHECK, app.checkouts.check)

    on(stores.ADD, lambda params: _store_status(app, app.registration.add(params)))
    on(stores.REMOVE, app.registration.remove)
    on(stores.REINDEX, app.registration.reindex)
    on(stores.ADOPT, app.adopter.adopt)

    on(sync.SYNC, app.sync.sync)
    on(sync.CHECK, lambda _: app.sync.check())
    on(sync.SHARE_PLAN, app.sharing.plan)
    on(sync.SHARE, app.sharing.share)
    on(sync.UNSHARE, app.sharing.unshare)
    on(sync.CONFLICTS, app.conflicts.listing)
    on(sync.CONFLICTS_DIFF, app.conflicts.compare)
    on(sync.RESOLVE, app.conflicts.resolve)
    on(sync.HISTORY, app.history.versions)
    on(sync.HISTORY_RESTORE, app.history.restore)
    on(sync.HISTORY_UNDO, app.history.undo)

    on(fixes.LEARN, app.fixes.learn)
    on_work(fixes.FIX, app.fixes.fix)
    on(fixes.REPORT, app.fixes.report)
    on(fixes.LEARN_FROM, app.observer.mine)
    on(fixes.LEARN_RAN, app.observer.see_run)

    on(conversations.AGENT_EVENT, lambda event: _agent_event(app, event))
    on(conversations.LIST, app.conversations.list_conversations)
    on(conversations.SHOW, app.conversations.show)
    on(conversations.RESUME, app.conversations.resume)
    on(conversations.SAVE, app.conversations.save)

    on(policy.GET, lambda _: app.policies.get())
    on(policy.SET, app.policies.change)
    on(policy.CHECK, app.policies.check)
    on(policy.REVIEW_LIST, lambda _: app.review.listing())
    on(policy.APPROVE, app.review.approve)
    on(policy.REJECT, lambda params: app.review.decide(params.ids, approved=False))

    on(rubrics.LIST, app.rubrics.list_rubrics)
    on(rubrics.GET, app.rubrics.get)
    on(rubrics.APPROVE, app.rubrics.approve)
    on(rubrics.QUALITY_ADD, app.scores.keep)
    on(rubrics.QUALITY_LIST, app.scores.trend)

    on(transfer.EXPORT, app.transfer.export)
    on(transfer.IMPORT, app.transfer.import_archive)
    on(transfer.IMPORT_BORING, app.transfer.import_boring)
    on(transfer.INGEST, lambda params: ingest(app.stores, params))

    on(code.INDEX, app.code.index)
    on(code.RELOAD, app.code.reload)
    on_work(code.SEARCH, app.code.search)
    return dispatcher


def _status(app: App, place: PlaceParams) -> daemon.Status:
    config_problem, questions = app.config.problem, app.stores.questions()
    status: daemon.Status = {
        "version": VERSION,
        "protocol": PROTOCOL,
        "pid": os.getpid(),
        "stores": [_store_status(app, store) for store in app.stores.all()],
        "model": app.model.embedder.status(),
        "problems": [*filter(None, [config_problem]), *app.stores.problems, *questions],
        "questions": questions,
        "config_problem": config_problem,
        "code": app.code.status(),
        "conflicts": app.conflicts.count(),
        "held": sum(len(synced.held) for synced in app.sync.all()),
    }
    with suppress(MemdError, OSError):  # `memd review` names the cause
        status["review"] = len(app.review.waiting())
    try:
        if invitation := app.invitations.for_person(place):
            status["invitation"] = invitation
    except (MemdError, OSError) as error:
        status["problems"].append(str(error))
    return status


def _store_status(app: App, store: Store) -> stores.StoreStatus:
    return {
        "name": store.name,
        "path": str(store.path),
        "project": store.spec.project,
        "records": store.index.record_count,
        "indexing": store.indexer.backlog,
        "problems": store.problems(),
        "watch_problem": store.indexer.watch_problem,
        "sync": app.sync.state_of(store),
    }


def _stop(app: App) -> daemon.Stopped:
    app.stopping.set()
    stopped: daemon.Stopped = {"pid": os.getpid()}
    if unsent := app.farewell.send():
        stopped["unsent"] = unsent
    return stopped


def _tidy(app: App, params: ScopeParams) -> records.Findings:
    return tidy(app.stores.scope(params), app.model.embedder, app.checkouts.outdated(params))


def _search(app: App, params: search.SearchParams) -> search.SearchResult:
    scope, reader = _reader(app, params)
    result = searching.search(reader, params, app.model.embedder)
    notes = [f"{store.name} is still being indexed." for store in scope if not store.is_current]
    if app.config.problem:
        notes.append(app.config.problem)
    if notes:
        result["notes"] = notes + result.get("notes", [])
    return result


def _context(app: App, params: search.ContextParams) -> search.Context:
    scope, reader = _reader(app, params)
    return searching.context(reader, params, app.model.embedder, own_indexes(scope))


def _reader(app: App, params: ScopeParams) -> tuple[list[Store], Reader]:
    """The stores that a call covers, as they are read from its `cwd`."""
    if params.all or params.stores:
        scope, place = (
            app.stores.scope(params),
            workplace_at(app.stores, PlaceParams(cwd=params.cwd)),
        )
    else:
        place = workplace_at(app.stores, params)
        scope = place.stores
    indexes, caveats = [store.index for store in scope], app.checkouts.caveats_at(place)
    return scope, Reader(indexes, place.folder, caveats=caveats, beside=place.indexes)


def _agent_event(app: App, event: conversations.AgentEventParams) -> conversations.AgentAnswer:
    is_start = event.kind == "start" and not event.subagent
    app.presence.note(event, is_start)
    errors = errors_in(event)
    if errors:
        event.kind = "tool_failed"  # whatever the status that a pipe ended with
    error_lines = "\n".join(error.excerpt for error in errors)
    turn = _unless_it_fails(lambda: app.conversations.log(event, error_lines))
    known = offered(_unless_it_fails(lambda: app.observer.see_event(event, errors)) or [])
    nudge = _unless_it_fails(lambda: app.teachings.see_event(event))
    invitation = _unless_it_fails(lambda: app.invitations.for_agent(event)) if is_start else None
    # It notes whether the agent is still waiting, so nothing slow may follow it.
    messages = [each.message for each in errors if not each.vague]
    text, given = app.briefing.brief(event, messages, known.ids)
    if given:
        _unless_it_fails(lambda: app.conversations.log_given(event, turn, given))
        _unless_it_fails(lambda: app.given_counts.add(each["id"] for each in given))
    return {"text": "\n\n".join(filter(None, (text, known.text, nudge, invitation)))}


def _unless_it_fails(step: Callable[[], _T]) -> _T | None:
    """A broken log, say, is no reason to leave an agent without its records."""
    try:
        return step()
    except Exception:
        log.exception("agent event failed")
        return None
