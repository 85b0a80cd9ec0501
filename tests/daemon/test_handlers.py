import json
import sys

import pytest

from memd.daemon.app import App
from memd.daemon.handlers import dispatcher_for
from memd.fixes.diagnosis import diagnose
from memd.paths import Paths
from tests.api.generate import methods
from tests.harness import save_config

ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture
def dispatcher(root):
    paths = Paths.from_environment()
    save_config(paths.config, root / "notes", {})
    app = App(paths)
    app.start()
    yield dispatcher_for(app)
    app.stop()


def call(dispatcher, method, **params):
    request = json.dumps({"id": 1, "method": method, "params": params}).encode()
    return json.loads(dispatcher.answer(request).line)


def test_every_declared_method_has_a_handler(dispatcher):
    assert dispatcher.handlers.keys() == methods().keys()


@pytest.mark.parametrize(
    ("method", "params", "cause"),
    [
        ("search", {}, "missing required field `query`"),
        ("search", {"query": "a", "limt": 3}, "unknown field `limt`"),
        ("search", {"query": "a", "limit": -1}, ">= 0"),
        ("search", {"query": "a", "mode": "psychic"}, "'psychic'"),
        ("ingest", {"source": "", "body": "a"}, "length >= 1"),
        ("quality.add", {"rubric": "r", "items": [{"text": "a", "wieght": 2}]}, "`wieght`"),
    ],
)
def test_a_request_is_held_against_its_declaration(dispatcher, method, params, cause):
    error = call(dispatcher, method, **params)["error"]
    assert error["code"] == -32602 and cause in error["message"]


def test_a_failed_command_is_diagnosed_once(dispatcher, root):
    call(dispatcher, "learn", error=ERROR, solution="pip install pyyaml")
    failure = {"conversation": "c", "command": "pytest", "text": ERROR, "cwd": str(root)}
    calls = []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code))
    try:
        reply = call(dispatcher, "agent.event", kind="tool_failed", **failure)
    finally:
        sys.setprofile(None)
    assert "pip install pyyaml" in reply["result"]["text"]
    assert calls.count(diagnose.__code__) == 1
    logged = call(dispatcher, "conversations.show", id="c")["result"]["events"]
    assert [event["text"] for event in logged] == [ERROR]
