"""The instances to collect runs on: generated ones, and a user's files."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from predictor.kinds.registry import KINDS
from problems.errors import InputError
from training.data.records import InstanceRecord, Recipe, hash_content
from training.generators.registry import find_generator

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    record: InstanceRecord
    path: Path | None = None  # kept out of the record, which may be shared

    def read_body(self) -> bytes:
        """The instance as it would be uploaded."""
        if self.path:
            return self.path.read_bytes()
        if self.record.recipe is None:
            raise InputError("its file is not in the given directories")
        return generate_instance(self.record.kind, self.record.recipe)


def generate_instance(kind: str, recipe: Recipe) -> bytes:
    return KINDS[kind].write(find_generator(kind, recipe.generator).build_instance(recipe.seed, recipe.parameters))


def generate_sources(kind: str, names: Sequence[str], count: int, first_seed: int) -> Iterator[Source]:
    """Round-robin over the generators in `names`, so that an interrupted collection is balanced."""
    for index in range(count):
        name, seed = names[index % len(names)], first_seed + index // len(names)
        generator = find_generator(kind, name)
        yield create_recipe_source(kind, Recipe(generator.name, seed, generator.sample_parameters(seed)))


def create_recipe_source(kind: str, recipe: Recipe) -> Source:
    name = f"{recipe.generator}/{recipe.seed}"
    return Source(InstanceRecord(recipe.compute_key(), kind, name, recipe.generator, recipe))


def find_file_sources(kind: str, directory: Path) -> Iterator[Source]:
    """Every file under `directory`, recursively, except hidden ones."""
    for path in sorted(directory.rglob("*")):
        name = path.relative_to(directory)
        if path.is_file() and not any(part.startswith(".") for part in name.parts):
            try:
                yield create_file_source(kind, path, name)
            except OSError as error:
                log.warning("Skipped %r: %s", str(name), error.strerror)


def create_file_source(kind: str, path: Path, name: Path) -> Source:
    """A file's family is the name of its parent directory."""
    family = _sanitize_name(path.parent.resolve().name)
    return Source(InstanceRecord(hash_content(path.read_bytes()), kind, _sanitize_name(name.as_posix()), family), path)


def _sanitize_name(name: str) -> str:
    """A file name may be invalid UTF-8."""
    return os.fsencode(name).decode(errors="replace")
