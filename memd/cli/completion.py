"""completion."""

from argparse import ArgumentParser, Namespace

from memd.cli import options
from memd.cli.main import whole_parser


def define_completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"))
    options.runs(parser, _completion, json=False)


def _completion(arguments: Namespace) -> None:
    import shtab

    print(shtab.complete(whole_parser(), arguments.shell))
