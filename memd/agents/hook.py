"""`memd hook`."""


def run_hook() -> int:
    return 0
