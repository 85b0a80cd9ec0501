"""Where the user lets memd keep what happens in a conversation."""

from typing import Protocol


class Consent(Protocol):
    def captures(self, cwd: str | None) -> bool: ...

    def is_off_in(self, cwd: str | None) -> bool: ...
