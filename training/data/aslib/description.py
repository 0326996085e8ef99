"""A scenario's description.txt, which is YAML."""

from pathlib import Path
from typing import Annotated, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from problems.diagnostics import quote_excerpt
from problems.errors import InputError
from training.data.aslib.arff import read_text


def _coerce_to_list(value: object) -> object:
    """Published scenarios write a list of one without its dash, and an empty list as null."""
    if isinstance(value, str):
        return [] if value in ("", "null", "~") else [value]
    return value


Item = TypeVar("Item")
CoercedList = Annotated[list[Item], BeforeValidator(_coerce_to_list)]


class Step(BaseModel):
    provides: CoercedList[str]
    requires: CoercedList[str] = []


class Measures(BaseModel):
    performance_measures: CoercedList[str] = Field(min_length=1)
    performance_type: CoercedList[str] = Field(min_length=1)
    maximize: CoercedList[bool] = Field(min_length=1)


class Description(Measures):
    scenario_id: str
    algorithm_cutoff_time: float = Field(gt=0, allow_inf_nan=False)
    feature_steps: dict[str, Step] = Field(min_length=1)
    default_steps: CoercedList[str]
    algorithm_feature_steps: Annotated[dict[str, object] | list[str], BeforeValidator(_coerce_to_list)] = {}  # not read


def read_description(path: Path) -> Description:
    """Raises InputError unless the first performance measure is a runtime."""
    try:
        # This loader leaves every scalar as text, so that a feature may be named `on` or `1.10`.
        fields = yaml.load(read_text(path), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {error}") from None
    if not isinstance(fields, dict):
        raise InputError(f"{path} does not describe an ASlib scenario")
    try:
        # Validated first: other scenario types also lack a cutoff, and that error would hide the real cause.
        measures = Measures.model_validate(fields)
        if measures.performance_type[0] != "runtime" or measures.maximize[0]:
            measure = quote_excerpt(measures.performance_measures[0])
            raise InputError(f"{path}: only runtime scenarios are read, and {measure} is not a runtime to minimize")
        description = Description.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    steps = description.feature_steps
    algorithm_steps = set(description.algorithm_feature_steps) - steps.keys()
    description.default_steps = [name for name in description.default_steps if name not in algorithm_steps]
    for name in [*description.default_steps, *(name for step in steps.values() for name in step.requires)]:
        if name not in steps:
            raise InputError(f"{path}: the step {quote_excerpt(name)} is not among the feature_steps")
    return description
