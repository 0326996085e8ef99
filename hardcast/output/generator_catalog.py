"""The list of generators and their parameters."""

from collections.abc import Sequence
from typing import Any

import click

from hardcast.output.terminal import print_json, print_line, print_table, to_json
from predictor.kinds.registry import KINDS
from training.generators.generator import Generator
from training.generators.parameter import TYPE_NAMES, Parameter, inspect_options
from training.generators.registry import GENERATORS
from training.generators.request import Request, list_class_names


def print_catalog(kind: str | None, name: str | None, classes: Sequence[str], as_json: bool) -> None:
    """As JSON: names by kind, or the full description of the generator `name`."""
    kinds = [kind] if kind else [kind for kind in GENERATORS if not classes or list_class_names(kind)]
    members = {kind: Request(kind, name, classes).list_members() for kind in kinds}
    if as_json and kind and name:
        print_json(_describe_generator(members[kind][0]))
    elif as_json:
        print_json({kind: [generator.name for generator in members[kind]] for kind in kinds})
    elif kind and name:
        _print_generator(kind, members[kind][0])
        _print_variants(members[kind][0])
    else:
        for kind in kinds:
            print_line(f"Formats of {kind}: {', '.join(KINDS[kind].formats)}")
            if list_class_names(kind):
                print_line(f"Classes of {kind}: {', '.join(list_class_names(kind))}")
            click.echo()
            for generator in members[kind]:
                _print_generator(kind, generator)


def _print_generator(kind: str, generator: Generator[Any]) -> None:
    print_line(f"{kind} {generator.name}: {generator.summary}", bold=True)
    if generator.classes:
        print_line(f"  Classes: {', '.join(_format_class(generator, name) for name in sorted(generator.classes))}")
    rows = (
        _format_parameter_row(parameter, name in generator.example_values)
        for name, parameter in generator.signature.items()
    )
    print_table((["", *row] for row in rows), has_header=False)
    click.echo()


def _print_variants(generator: Generator[Any]) -> None:
    variants = {name: each for known in generator.signature.values() for name, each in known.meta.variants.items()}
    rows = [
        ["", name, *_format_parameter_row(option)]
        for name, each in variants.items()
        for option in inspect_options(each).values()
    ]
    if rows:
        print_line(f"A class takes parameters after commas, as in {rows[0][1]},{rows[0][2]}=VALUE:")
        print_table(rows, has_header=False)


def _format_class(generator: Generator[Any], name: str) -> str:
    """The class with its parameter constraints, omitting those that the generator always satisfies."""
    constraints = [
        f"{parameter}={str(value).lower() if isinstance(value, bool) else value}"
        for parameter, value in generator.classes[name].items()
        if generator.signature[parameter].bounds != (value, value)
    ]
    return f"{name} (with {' '.join(constraints)})" if constraints else name


def _format_parameter_row(parameter: Parameter, has_sampler: bool = False) -> list[str]:
    low, high = parameter.bounds
    values = TYPE_NAMES[parameter.type]
    if low is not None and low == high:
        return [parameter.name, values, f"always {low:,}", parameter.meta.description]
    values += (f" from {low:,}" if low is not None else "") + (f" to {high:,}" if high is not None else "")
    origins = ["sampled"] if _is_sampled(parameter, has_sampler) else []
    if parameter.default is not None:
        origins.append(f"default {to_json(parameter.default)}")
    meaning = ": ".join(filter(None, [parameter.meta.description, ", ".join(parameter.choices)]))
    return [parameter.name, values, "; ".join(origins) or parameter.meta.if_none, meaning]


def _is_sampled(parameter: Parameter, has_sampler: bool) -> bool:
    """True if it is sampled with the other parameters, or later while the instance is built."""
    return parameter.meta.if_none == "sampled" if parameter.default is None and not parameter.required else has_sampler


def _describe_generator(generator: Generator[Any]) -> dict[str, Any]:
    parameters = {
        name: {
            "type": TYPE_NAMES[parameter.type],
            "sampled": _is_sampled(parameter, name in generator.example_values),
            "default": parameter.default,
            **dict(zip(("minimum", "maximum"), parameter.bounds, strict=True)),
            "choices": parameter.choices,
            "meaning": parameter.meta.description,
        }
        for name, parameter in generator.signature.items()
    }
    return {
        "name": generator.name,
        "summary": generator.summary,
        "classes": dict(generator.classes),
        "parameters": parameters,
    }
