"""doctor."""

import json
import sys
from argparse import ArgumentParser, Namespace

from memd.cli import options
from memd.cli.output import clean, fitted, say, styled
from memd.paths import Paths
from memd.service.check import Check
from memd.service.doctor_checks import run_checks

_STYLES = {"ok": "green", "warning": "yellow", "failure": "red"}
_MARGIN = 8


def define_doctor(parser: ArgumentParser) -> None:
    options.runs(parser, _doctor)


def _doctor(arguments: Namespace) -> int:
    checks = []
    for check in run_checks(Paths.from_environment(), options.here()):
        checks.append(check)
        if not arguments.json:  # at once: a remote may take a minute to fail
            _show(check)
    healthy = all(check.status != "failure" for check in checks)
    if arguments.json:
        print(json.dumps({"ok": healthy, "checks": [check._asdict() for check in checks]}))
    return 0 if healthy else 1


def _show(check: Check) -> None:
    first, *rest = clean(f"{check.name}: {check.detail}").split("\n")
    print(fitted(styled(check.status.ljust(_MARGIN), _STYLES[check.status]) + first, _MARGIN))
    if check.remedy:
        rest.append(f"Remedy: {check.remedy}")
    for line in rest:
        say(" " * _MARGIN + line)
    sys.stdout.flush()
