import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memd.service.manager import EXIT_SECONDS
from tests.harness import MEMD, put, wait_until
from tests.service.managers import LONGEST_STOP_SECONDS, StandIn, unit_settings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
needs_systemd = pytest.mark.skipif(
    not (shutil.which("systemd-analyze") and shutil.which("systemd-socket-activate")),
    reason="needs systemd's tools",
)
UNITS = "memd.socket memd.service"
RUNNING = "*is-active*) echo active; echo active;;"
NO_BUS = "*) echo 'Failed to connect to bus' >&2; exit 1;;"


@pytest.fixture
def systemctl(home):
    return StandIn(home, "systemctl", RUNNING)


def test_install_status_and_uninstall(home, systemctl):
    assert home.json("service", "status")["state"] == "not installed"
    assert systemctl.calls() == []

    home.start()
    status = home.json("service", "install")
    assert home.process.wait(20) == 0, "the daemon that held the lock has made way"
    assert (status["state"], status["program"]) == ("running", MEMD)
    calls = systemctl.calls()
    assert calls.index("--user daemon-reload") < calls.index(f"--user enable --now {UNITS}")
    assert unit_settings(home, "memd.socket", "ListenStream") == [str(home.socket)]
    assert f"MEMD_HOME={home.dir}" in unit_settings(home, "memd.service", "Environment")

    home.ok("service", "install")
    calls = systemctl.calls()
    assert calls.index(f"--user disable --now {UNITS}") < calls.index(
        f"--user enable --now {UNITS}"
    )

    assert home.json("service", "uninstall")["state"] == "not installed"
    assert systemctl.calls()[:2] == [f"--user disable --now {UNITS}", "--user daemon-reload"]
    assert not any(Path(file).exists() for file in status["files"])


def test_without_a_user_manager_nothing_is_installed_or_stopped(memd):
    StandIn(memd, "systemctl", NO_BUS)
    done = memd.run("service", "install")
    assert done.returncode == 1 and "Failed to connect" in done.stderr
    assert not (memd.root / ".config").exists() and memd.client.status()


@needs_systemd
@pytest.mark.parametrize("name", ["plain", "100% $odd 'name\""])
def test_systemd_accepts_the_units(root, make_home, name):
    home = make_home(name)
    StandIn(home, "systemctl", RUNNING)
    program = home.root / "bin/memd"
    program.symlink_to(MEMD)
    subprocess.run([program, "service", "install"], env=home.env, check=True)
    assert str(program) in " ".join(unit_settings(home, "memd.service", "ExecStart")).replace(
        "$$", "$"
    )
    units = shutil.copytree(home.root / ".config/systemd/user", root / "units")
    (root / "run").mkdir()
    verified = subprocess.run(
        [shutil.which("systemd-analyze"), "--user", "--man=no", "verify", *units.iterdir()],
        env={"HOME": str(root), "XDG_RUNTIME_DIR": str(root / "run")},
        capture_output=True,
        text=True,
    )
    assert verified.returncode == 0 and "memd." not in verified.stderr, verified.stderr


@needs_systemd
@pytest.mark.parametrize("abstract", [False, True])
def test_the_installed_unit_is_activated_by_its_socket_and_notifies(home, systemctl, abstract):
    home.ok("service", "install")
    address = f"{'@' * abstract}{home.root}/notify"
    variables = unit_settings(home, "memd.service", "Environment")
    variables += [f"NOTIFY_SOCKET={address}", "WATCHDOG_USEC=200000", f"TMPDIR={home.root}/tmp"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifications:
        notifications.bind(address.replace("@", "\0"))
        notifications.settimeout(30)
        home.process = subprocess.Popen(
            [
                shutil.which("systemd-socket-activate"),
                *("--listen", *unit_settings(home, "memd.socket", "ListenStream")),
                *(f"--setenv={variable}" for variable in variables),
                *unit_settings(home, "memd.service", "ExecStart"),
            ],
            env={"HOME": str(home.root)},
        )
        wait_until(home.socket.exists)
        assert home.json("status", env={"MEMD_AUTOSTART": "0"})["pid"] == home.process.pid
        heard = [notifications.recv(99) for _ in range(3)]
        assert heard == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        home.process.terminate()
        wait_until(lambda: notifications.recv(99) == b"STOPPING=1", step=0)
    assert home.process.wait(20) == 0
    assert home.socket.exists(), "the socket is systemd's to keep"


def test_auto_start_defers_to_the_service(home, systemctl):
    home.ok("service", "install")
    with ThreadPoolExecutor(1) as background:
        status = background.submit(home.json, "status")
        log = home.root / "systemctl.calls"
        wait_until(lambda: "--user start memd.socket" in log.read_text())
        home.start()
        assert status.result()["pid"] == home.process.pid


def test_auto_start_goes_ahead_for_another_socket_or_without_a_manager(home, systemctl):
    home.ok("service", "install", env={"MEMD_SOCKET": str(home.root / "other.sock")})
    systemctl.calls()
    home.ok("status")
    assert systemctl.calls() == []

    home.ok("service", "install")
    systemctl.answer(NO_BUS)
    assert home.json("status")["pid"]


def test_a_daemon_makes_way_when_its_socket_is_replaced(memd):
    put(memd.root / "theirs", "").replace(memd.socket)
    assert memd.process.wait(30) == 0
    assert memd.socket.exists()


def test_units_without_a_manager_are_not_called_stopped(home, systemctl):
    home.ok("service", "install")
    systemctl.answer("*is-active*) echo inactive; echo inactive; exit 3;;")
    assert home.json("service", "status")["state"] == "stopped"
    systemctl.answer(NO_BUS)
    assert home.json("service", "status")["state"] == "unknown"
    shown = home.ok("service", "status")
    assert "systemd does not answer" in shown and "Failed to connect to bus" in shown
    assert "systemd does not answer" in home.run("doctor").stdout


def test_the_units_of_an_older_memd_are_reported_and_renewed(home, systemctl):
    status = home.json("service", "install")
    assert not status["outdated"]
    unit = Path(status["files"][0])
    put(unit, unit.read_text().replace("OOMPolicy=continue\n", ""))
    assert "memd service install" in home.run("service", "status").stderr
    assert "not those of this memd" in home.start().run("doctor").stdout
    assert not home.json("service", "install")["outdated"]
    assert unit_settings(home, "memd.service", "OOMPolicy") == ["continue"]


def test_a_daemon_gets_time_and_keeps_its_workers_to_send_its_last_edits(home, systemctl):
    home.ok("service", "install")
    assert unit_settings(home, "memd.service", "KillMode") == ["mixed"]
    (seconds,) = unit_settings(home, "memd.service", "TimeoutStopSec")
    assert LONGEST_STOP_SECONDS < int(seconds) < EXIT_SECONDS
