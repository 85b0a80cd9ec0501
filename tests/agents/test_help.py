import argparse
import shlex
import shutil
import subprocess

import pytest

from memd.cli.main import whole_parser


def commands(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield command
                yield from commands(command)


def test_each_commands_help_has_an_example_that_parses():
    whole = whole_parser()
    for command in commands(whole):
        assert "example: memd" in command.format_help(), command.prog
        example = command.epilog.partition("example: memd")[2].splitlines()[0]
        assert whole.parse_args(shlex.split(example.partition(" < ")[0])).run, command.prog


def test_bash_completes_commands_actions_and_agents(home):
    def offered(*words):
        ask = f"COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}"
        lines = [script, ask, "_shtab_memd", 'echo "${COMPREPLY[@]}"']
        done = subprocess.run(["bash"], input="\n".join(lines), capture_output=True, text=True)
        return done.stdout.split()

    script = home.ok("completion", "bash")
    assert offered("memd", "doc") == ["doctor"]
    assert offered("memd", "service", "un") == ["uninstall"]
    assert offered("memd", "connect", "cu") == ["cursor"]


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_the_zsh_script_parses(home):
    script = home.ok("completion", "zsh")
    assert script.startswith("#compdef memd")
    subprocess.run(["zsh", "-fn"], input=script, text=True, check=True)
