"""A small project and its records. Each record has a phrase that stands nowhere else."""

from tests.harness import git, note, put, repository

RULE = "only on Tuesdays"
KEYS, ASK_KEYS = "vaultctl", "how do we rotate the signing keys"
BACKUPS, ASK_BACKUPS = "pgrescue", "how do we restore the database backups"
REFUND, REFUND_FILE = "half to even", "billing/refund.py"
TAX, TAX_FILE = "never in floats", "billing/tax.py"
CHORE = "tidy up a little"  # no record is about that

_RECORDS = {
    "deploys": note(f"Deploy {RULE}.", tags=["guidance"], priority=5),
    "keys": note(f"Rotate the signing keys with {KEYS}.", description="Rotating signing keys"),
    "backups": note(f"Restore the database backups with {BACKUPS}.", description="Backups"),
    "refund": note(f"`{REFUND_FILE}` rounds {REFUND}.", description="Rounding"),
    "tax": note(f"`{TAX_FILE}` counts in cents, {TAX}.", description="Cents"),
}
_CODE = {
    REFUND_FILE: "def refund(amount):\n    return amount\n",
    TAX_FILE: "def tax(amount):\n    return amount\n",
    "app.py": "import walrus_feeder\n",
    "lint.py": "import otter_groomer\n",
}


def make(home):
    """So much guidance that the start has no room for the other records."""
    project, store = repository(home.root / "shop"), home.root / "shop-notes"
    for file, text in _CODE.items():
        put(project / file, text)
    git(project, "add", ".")
    git(project, "commit", "-qm", "Begin")
    for name, text in _RECORDS.items():
        put(store / f"{name}.md", text)
    for number in range(60):
        put(store / f"garden-{number}.md", note("Water the roses. " * 16, tags=["guidance"]))
    home.configure(
        stores={"notes": {"path": home.notes}, "shop": {"path": store, "project": project}}
    )
    return project
