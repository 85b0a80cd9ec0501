"""What memd asks of a server over every protocol, and dulwich does not."""

from typing import Any

from dulwich.client import (
    GitClient,
    LsRemoteResult,
    SendPackResult,
    extract_object_format_from_capabilities,
)
from dulwich.errors import GitProtocolError

from memd.sync.git.failures import Refusal, words_of


class CheckedClient(GitClient):
    """Goes before a client of dulwich's among a class's bases."""

    _may_push = False

    def words_for(self, error: GitProtocolError) -> str:
        """What the server said as it broke off."""
        return words_of(error)

    def get_refs(self, *arguments: Any, **options: Any) -> LsRemoteResult:
        listed = super().get_refs(*arguments, **options)
        _check_format(listed.object_format)
        return listed

    def send_pack(self, *arguments: Any, **options: Any) -> SendPackResult:
        try:
            return super().send_pack(*arguments, **options)
        except GitProtocolError as error:
            # To a key that may only read, a host says so and hangs up before anything is sent.
            refusal = Refusal(self.words_for(error))
            if self._may_push or refusal.may_be_about_content:
                raise
            raise refusal from error

    def _negotiate_upload_pack_capabilities(self, server_capabilities: set[bytes]) -> Any:
        _check_format(extract_object_format_from_capabilities(server_capabilities))
        return super()._negotiate_upload_pack_capabilities(server_capabilities)

    def _negotiate_receive_pack_capabilities(self, server_capabilities: set[bytes]) -> Any:
        _check_format(extract_object_format_from_capabilities(server_capabilities))
        self._may_push = True
        return super()._negotiate_receive_pack_capabilities(server_capabilities)


def _check_format(name: str | None) -> None:
    if name not in (None, "sha1"):
        shown = "SHA-256" if name == "sha256" else name
        raise ValueError(f"it uses {shown}, and memd syncs with SHA-1 repositories only")
