"""The build's metadata hook. No environment marker states the glibc version, which pyganak's wheels depend on."""

from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags


class DependencyHook(MetadataHookInterface):
    """Adds each group of `platform-dependencies` whose platform tag the building interpreter supports."""

    def update(self, metadata: dict[str, Any]) -> None:
        metadata["dependencies"] = list(self.config["dependencies"])
        for prefix, requirements in self.config["platform-dependencies"].items():
            if any(tag.startswith(f"{prefix}_") for tag in platform_tags()):
                metadata["dependencies"] += requirements
