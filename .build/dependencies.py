"""Fills in memd's dependencies when it is built, which an install from a clone does first.

Some packages come as wheels alone, and memd runs without them. Markers keep them from most machines
that have no wheel, but cannot see musl, an old glibc or macOS, a 32-bit Python on a 64-bit kernel,
or a free-threaded one. The tags of the Python that builds show all of these.
"""

from collections.abc import Collection, Mapping
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.markers import Marker, default_environment
from packaging.tags import Tag, sys_tags


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        environment = {key: str(value) for key, value in default_environment().items()}
        metadata["dependencies"] = dependencies(self.config, environment, set(sys_tags()))


def dependencies(
    config: Mapping[str, Any], environment: dict[str, str], tags: Collection[Tag]
) -> list[str]:
    found = list(config["dependencies"])
    for group in config["wheels-only"]:
        marker = Marker(" ".join(group["marker"].split()))
        has_wheel = any(
            tag.abi in wheels["abis"] and tag.platform in wheels["platforms"]
            for wheels in group["wheels"]
            for tag in tags
        )
        # Where the marker is enough they stay, so that what is built here suits other machines.
        if has_wheel or not marker.evaluate(environment):
            found += [f"{requirement}; {marker}" for requirement in group["dependencies"]]
    return found
