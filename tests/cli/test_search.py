"""What `memd search` does to start quickly."""

import subprocess
import sys
from typing import get_args

from memd.api.search import Mode
from memd.cli.search import MODES


def loaded():
    show = "import sys, memd.cli.main, memd.cli.search; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", show], text=True).split()


def test_it_offers_the_declared_modes_without_loading_a_declaration():
    assert get_args(Mode) == MODES
    assert {name for name in loaded() if name.startswith("memd.api.")} == {"memd.api.calls"}


def test_it_does_without_typing():
    assert "typing" not in loaded()
