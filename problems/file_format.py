"""An output format for a kind's instances."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

InstanceT = TypeVar("InstanceT")


@dataclass(frozen=True)
class FileFormat(Generic[InstanceT]):
    suffix: str
    write: Callable[[InstanceT], bytes]
