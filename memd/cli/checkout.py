"""check."""

from argparse import ArgumentParser


def define_check(parser: ArgumentParser) -> None: ...
