"""What another version of an agent might write in place of any part of its JSON."""

import json

ODD = [None, True, -1, 10**400, float("inf"), "", "a\0\ud83d", [], [None], ["a"], {}, {"a": {}}]
ODD += ['{"a":' * 2000, "9" * 5000]


def variants_of(value):
    """The value, with each part replaced by each odd one. JSON in a string has parts too."""
    yield from ODD
    if isinstance(value, dict):
        for key, part in value.items():
            yield from (value | {key: variant} for variant in variants_of(part))
    elif isinstance(value, list):
        for at, part in enumerate(value):
            yield from ([*value[:at], each, *value[at + 1 :]] for each in variants_of(part))
    elif isinstance(value, str) and value.startswith("{"):
        yield from map(json.dumps, variants_of(json.loads(value)))
