"""Which service manager this machine has."""

import sys

from memd.service.manager import Manager


def local_manager() -> Manager:
    if sys.platform == "darwin":
        from memd.service.macos import Launchd

        return Launchd()
    from memd.service.linux import Systemd

    return Systemd()
