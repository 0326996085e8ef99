"""Arithmetic over named values, from a user's text. simpleeval evaluates it, restricted to the documented syntax."""

import ast
import difflib
import operator
from collections.abc import Callable, Collection, Mapping
from functools import partial

import numpy as np
from simpleeval import DEFAULT_OPERATORS, SimpleEval

from problems.diagnostics import quote_excerpt
from problems.errors import InputError

_MAX_LENGTH = 2_000
_MAX_DEPTH = 100
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub, ast.UAdd, ast.Not)
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_OPERATORS = {key: DEFAULT_OPERATORS[key] for key in _ARITHMETIC + _COMPARISONS} | {ast.Pow: operator.pow}
_UNARY_FUNCTIONS = {"abs": np.abs, "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "log10": np.log10}
_VARIADIC_FUNCTIONS = {"min": lambda *values: np.min(values), "max": lambda *values: np.max(values)}


def parse_expression(text: str, names: Collection[str]) -> Callable[[Mapping[str, float]], float]:
    """A comparison gives 1 or 0. The result is NaN if a referenced value is missing, or for 0 / 0."""
    if len(text) > _MAX_LENGTH:
        raise InputError(f"the score has over {_MAX_LENGTH:,} characters")
    try:
        tree = ast.parse(" ".join(text.split()), mode="eval").body
        used_names = _validate_node(tree, names, 0)
    except (SyntaxError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"the score {quote_excerpt(text)} cannot be read: {error.args[0]}") from None
    evaluator = SimpleEval(_OPERATORS, _UNARY_FUNCTIONS | _VARIADIC_FUNCTIONS)
    evaluator.nodes = {key: partial(_evaluate_as_float, handler) for key, handler in evaluator.nodes.items()}

    def evaluate(values: Mapping[str, float]) -> float:
        if any(np.isnan(values.get(name, np.nan)) for name in used_names):
            return np.nan
        evaluator.names = values
        with np.errstate(all="ignore"):
            return float(evaluator.eval(text, tree))

    return evaluate


def _evaluate_as_float(handler: Callable[[ast.AST], float], node: ast.AST) -> np.float64:
    """With numpy floats, a power takes constant time and no division raises. `and` and `or` give 1 or 0."""
    value = handler(node)
    return np.float64(bool(value) if isinstance(node, ast.BoolOp) else value)


def _validate_node(node: ast.expr, names: Collection[str], depth: int) -> set[str]:
    """Return the names that `node` uses. simpleeval would report an error only once evaluation reaches it."""
    if depth > _MAX_DEPTH:
        raise InputError(f"the score is nested over {_MAX_DEPTH} deep")
    match node:
        case ast.Constant(int() | float() as number):
            float(number)  # raises OverflowError for an integer out of range
            return set()
        case ast.Name(name) if name in names:
            return {name}
        case ast.Name(name):
            matches = difflib.get_close_matches(name, names)
            hint = f"did you mean {' or '.join(matches)}?" if matches else "`hardcast features FILE` lists them"
            raise InputError(f"the score names {quote_excerpt(name)}, which is no feature; {hint}")
        case ast.UnaryOp(op) | ast.BinOp(op=op) if type(op) in _OPERATORS:
            operands = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        case ast.Compare(left, ops, comparators) if all(type(op) in _OPERATORS for op in ops):
            operands = [left, *comparators]
        case ast.BoolOp(_, values):
            operands = values
        case ast.Call(ast.Name(name), [argument], []) if name in _UNARY_FUNCTIONS:
            operands = [argument]
        case ast.Call(ast.Name(name), [_, _, *_] as arguments, []) if name in _VARIADIC_FUNCTIONS:
            operands = arguments
        case _:
            raise InputError(
                f"the score cannot hold {quote_excerpt(ast.unparse(node))}; it takes numbers, features, + - * / **, "
                f"comparisons, and, or, not, {'(x), '.join(_UNARY_FUNCTIONS)}(x), min(x, y) and max(x, y)"
            )
    return {name for operand in operands for name in _validate_node(operand, names, depth + 1)}
