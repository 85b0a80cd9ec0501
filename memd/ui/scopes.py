"""The choice of a project or a store, which several screens offer."""

from memd.errors import NotFound
from memd.ui.visit import Visit

_PROJECT = "project:"  # no store's name has a colon


def choices(visit: Visit) -> dict[str, dict[str, str]]:
    """Labels by value, in groups."""
    stores = visit.status["stores"]
    projects = sorted({store["project"] for store in stores if store["project"]})
    return {
        "Projects": {_PROJECT + project: project for project in projects},
        "Stores": {store["name"]: store["name"] for store in stores},
    }


def chosen(visit: Visit) -> list[str]:
    """The names of the stores."""
    choice, stores = visit["in"], visit.status["stores"]
    names = [s["name"] for s in stores if choice in ("", s["name"], f"{_PROJECT}{s['project']}")]
    if not names:
        raise NotFound(f"There is no store or project {choice.removeprefix(_PROJECT)!r}.")
    return names
