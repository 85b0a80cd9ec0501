import os
import plistlib
from pathlib import Path

import pytest

from memd.paths import Paths
from memd.service import installer
from memd.service.macos import LABEL, Launchd
from memd.service.manager import EXIT_SECONDS
from tests.service.managers import LONGEST_STOP_SECONDS, StandIn

DOMAIN = f"gui/{os.getuid()}"
JOB = f"{DOMAIN}/{LABEL}"
# Like the real one, it still knows a job for a moment after its bootout.
LAUNCHCTL = f"""
bootstrap*) [ ! -e ~/loaded ] && touch ~/loaded;;
bootout*) touch ~/leaving;;
kickstart*) [ -e ~/loaded ];;
"print {JOB}") [ -e ~/loaded ] || exit 113
    echo "\tstate = running"; [ ! -e ~/leaving ] || rm ~/leaving ~/loaded;;
"""


@pytest.fixture
def launchctl(home, monkeypatch):
    stand_in = StandIn(home, "launchctl", LAUNCHCTL)
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)
    return stand_in


def test_the_plist_is_filled_in(home, launchctl, monkeypatch):
    monkeypatch.setenv("MEMD_BRAIN_PATH", "~/R&D <notes>")
    monkeypatch.setenv("https_proxy", "http://me:hunter2@proxy.example")
    status = installer.install(Launchd(), Paths.from_environment())
    text = Path(status["files"][0]).read_bytes()
    job = plistlib.loads(text)
    assert status["files"] == [f"{home.root}/Library/LaunchAgents/{job['Label']}.plist"]
    assert os.path.isabs(job["ProgramArguments"][0]) and job["ProgramArguments"][-1] == "serve"
    assert job["KeepAlive"] == {"SuccessfulExit": False} and job["RunAtLoad"]
    assert job["EnvironmentVariables"]["MEMD_BRAIN_PATH"] == f"{home.root}/R&D <notes>"
    assert LONGEST_STOP_SECONDS < job["ExitTimeOut"] < EXIT_SECONDS
    assert b"hunter2" not in text
    assert (status["state"], status["socket"]) == ("running", str(home.socket))


def test_a_bootout_is_awaited_before_the_next_bootstrap(launchctl):
    paths = Paths.from_environment()
    (plist,) = installer.install(Launchd(), paths)["files"]
    load = [f"enable {JOB}", f"bootstrap {DOMAIN} {plist}"]
    assert launchctl.calls()[1:3] == load
    installer.install(Launchd(), paths)
    unload = [f"bootout {JOB}", f"print {JOB}", f"print {JOB}"]
    assert launchctl.calls()[1:6] == unload + load
    assert installer.uninstall(Launchd())["state"] == "not installed"
    assert launchctl.calls() == unload


def test_waking_loads_a_job_that_was_booted_out(home, launchctl):
    (plist,) = installer.install(Launchd(), Paths.from_environment())["files"]
    launchctl.calls()
    Launchd().wake()
    assert launchctl.calls() == [f"kickstart {JOB}"]
    (home.root / "loaded").unlink()
    Launchd().wake()
    assert launchctl.calls() == [f"kickstart {JOB}", f"bootstrap {DOMAIN} {plist}"]


def test_an_older_plist_and_a_launchd_that_does_not_answer_are_reported(home, launchctl):
    status = installer.install(Launchd(), Paths.from_environment())
    assert not status["outdated"]
    plist = Path(status["files"][0])
    plist.write_bytes(plistlib.dumps(plistlib.loads(plist.read_bytes()) | {"ExitTimeOut": 20}))
    (home.root / "loaded").unlink()
    status = installer.status(Launchd())
    assert (status["state"], status["outdated"]) == ("stopped", True)
    launchctl.answer("*) echo 'Could not find domain' >&2; exit 113;;")
    assert installer.status(Launchd())["problem"].startswith("launchd does not answer")
