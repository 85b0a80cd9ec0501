"""mcp. An agent waits for it at its start, so it has a module of its own."""

import os
from argparse import ArgumentParser, Namespace

from memd.agents.mcp.relay import serve
from memd.agents.roots import is_project
from memd.cli import options
from memd.environment import full_path


def define_mcp(parser: ArgumentParser) -> None:
    help = "unless given: the working folder or, outside a project, the client's"
    parser.add_argument("--project", nargs="?", metavar="DIR", help=help)
    options.runs(parser, _mcp, json=False)


def _mcp(arguments: Namespace) -> None:
    # Without a workspace, an editor passes its placeholder on as it is, or empty, or not at all.
    project = full_path(arguments.project) if arguments.project else ""
    if os.path.isdir(project):
        serve(project, follow_roots=False)
    else:
        serve(options.here(), follow_roots=not is_project(options.here()))
