"""Instance size limits. They apply to the whole process, and forked children inherit them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from problems.errors import TooLargeError


@dataclass
class Limit:
    maximum: int
    subject: str
    unit: str
    ceiling: float = math.inf  # the largest `maximum` that an operator may configure

    def check(self, count: int, subject: str = "") -> None:
        if count > self.maximum:
            raise TooLargeError(f"{subject or self.subject} is over the limit of {self.maximum:,} {self.unit}")


LIMITS: dict[str, Limit] = {}
"""The configurable limits, by name. Each kind registers its own."""


def register_limit(name: str, limit: Limit) -> Limit:
    LIMITS[name] = limit
    return limit


def set_limits(values: Mapping[str, int]) -> None:
    """The keys of `values` are those of `LIMITS`. Call it before any worker is forked."""
    for name, maximum in values.items():
        LIMITS[name].maximum = maximum


EXPANSION = register_limit(
    "max_expansion", Limit(200, "the compressed file", "bytes of text for each input byte: send it uncompressed")
)
# The parsers recurse, so the configurable depth is bounded.
JSON_DEPTH = register_limit("max_json_depth", Limit(100, "the JSON", "levels of nesting", ceiling=500))
