"""The gate: by keywords in this process, and with the real model in a daemon."""

import pytest

from memd.search.requests import parts_of, request_in
from tests.harness import note, put

ASK = "how are refund amounts rounded?"
RECORDS = {
    "refund": note("Refund amounts are rounded half to even.", description="Refund rounding"),
    "http": note(
        "It added 9 MB to the jar. The JDK has a server.", description="Ktor was rejected"
    ),
    "jobs": "Each background task writes its output file once completed; wait for its status.",
    "cache": "We persist the session cache in Redis, and try again when it is failing.",
    "release": "Releases are tagged from main, and the changelog is written by the pipeline.",
    "de": "Datenbankmigrationen werden niemals nachträglich geändert, sondern immer ergänzt.",
    "es": "Las facturas se guardan siempre en céntimos, nunca con decimales.",
    "ru": "Ключи подписи хранятся в сейфе и меняются каждый квартал.",
    "zh": "测试数据库每天晚上两点自动重置。",
}


def test_a_prompt_that_matches_little_gets_nothing(index):
    index.add(a="Yes, continue to deploy the service from main.", b="PAY-204 blocks refunds.")
    for prompt in ("write a haiku about the main street in autumn", "yes", "ok, continue", "?"):
        assert index.context(prompt) == {"text": "", "ids": [], "omitted": 0}
    assert index.context("please pick up PAY-204 next, and write proper tests")["ids"] == ["s:b"]


def test_a_prompt_gets_three_records_at_most_and_excluding_one_frees_its_place(index):
    index.add(**{f"n{i}": f"Refund amounts are rounded in way {i}." for i in range(6)})
    first = index.context(ASK)["ids"]
    second = index.context(ASK, exclude=first)["ids"]
    assert len(first) == len(second) == 3 and not {*first} & {*second}


@pytest.mark.parametrize(
    "prompt",
    [
        f"<ide_selection>The user selected:\nx = 1</ide_selection>\n{ASK}",
        f"{ASK}\n<system-reminder>\nThe date has changed.\n</system-reminder>",
        f'<hook_context>Standing notes\n<memory id="a">\nb\n</memory></hook_context>\n\n{ASK}',
        f'Notes from memd that may bear on this prompt:\n<memory id="a">\nb\n</memory>\n{ASK}',
        f"# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n{ASK}",
        f"<command-name>/ask</command-name>\n<command-args>{ASK}</command-args>",
    ],
)
def test_what_a_program_adds_to_a_prompt_is_no_part_of_the_request(prompt):
    assert request_in(prompt) == ASK


@pytest.mark.parametrize("start", ["", "  ", "> ", "@refund.py ", "2FA aside, ", "HTTP API: "])
def test_a_question_after_a_log_is_tried_by_itself(start):
    log = "".join(f"   Compiling crate v0.{n}.0\n" for n in range(300))
    assert (start + ASK).strip() in parts_of(log + start + ASK)


def test_all_that_memd_gives_an_agent_is_no_request(memd):
    for name in range(200):
        put(memd.notes / f"rule-{name}.md", note(f"Rule {name} of many.", tags="guidance"))
    put(memd.notes / "port.md", "KeyError: 'PORT' in `app.py` means that the port is not set.")
    memd.client.learn("KeyError: 'PORT'", "Set PORT.")
    memd.settle()
    events = {
        "start": {},
        "prompt": {"text": "why is the port not set?"},
        "tool_failed": {"text": "KeyError: 'PORT'", "command": "make"},
        "tool_succeeded": {"files": [str(put(memd.root / "app.py", ""))]},
    }
    for kind, fields in events.items():
        given = memd.call("agent.event", kind=kind, conversation=kind, cwd=memd.root, **fields)
        assert "PORT" in given["text"] or "Rule" in given["text"]
        assert request_in(f"{given['text']}\n{ASK}") == ASK


@pytest.mark.parametrize(
    "prompt",
    [
        "Why does <system-reminder>x</system-reminder> show?",
        "<div>\n  hi\n</div>\n",
        "<ide_x> alone",
    ],
)
def test_a_persons_own_tags_stay(prompt):
    assert request_in(prompt) == prompt


def test_with_the_real_model_words_and_meaning_must_agree(home):
    for name, text in RECORDS.items():
        put(home.notes / f"{name}.md", text)
    client = home.configure(search={}).start().settle().client
    log = "".join(f"12:00:{i:02} INFO worker {i} finished its batch\n" for i in range(400))
    expected = {
        ASK: "refund",
        log + ASK: "refund",
        f"{ASK}\n```\n{log}```": "refund",
        "let's just use ktor": "http",
        "Darf ich alte Datenbankmigrationen nachträglich ändern?": "de",
        "¿Guardamos las facturas con decimales?": "es",
        "Где хранятся ключи подписи?": "ru",
        "测试数据库什么时候重置？": "zh",
    }
    quiet = [
        *("wait", "still failing", "also persist it", "try again", "/status", log),
        "<task-notification>\nThe task completed; see its output file.\n</task-notification>",
        "fix the flaky login test in the mobile app",
        "Wann werden die Fenster im Büro endlich geputzt?",
        "¿Dónde se guardan las llaves del coche?",
        "Какая завтра будет погода в городе?",
        "请帮我写一首关于秋天的诗",
    ]
    for prompt in [*expected, *quiet]:
        right = [f"notes:{expected[prompt]}"] if prompt in expected else []
        assert client.context(prompt)["ids"] == right, prompt[-80:]

    assert [hit["weak"] for hit in client.search(ASK)["hits"]][:1] == [False]
    hits = client.search("main street in autumn")["hits"]
    assert hits and all(hit["weak"] for hit in hits)
    assert not [*home.root.rglob(".onnxruntime")]  # where its telemetry would keep an id
    assert "(weak)" in home.ok("search", "main street in autumn")
