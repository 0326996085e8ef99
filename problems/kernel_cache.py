"""The on-disk cache of compiled kernels, keyed by everything that a kernel's machine code depends on.

numba checks only the kernel's own source file, so it would keep stale code after an edit to a callee or a constant in
another module. The key here follows the kernel's references instead, whichever way they were imported.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from enum import EnumType
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching
from numba.extending import _Intrinsic, is_jitted
from platformdirs import user_cache_path

# numba has its own implementation of these modules' functions, so the numba version covers them.
_COMPILER_PACKAGES = {"builtins", "llvmlite", "math", "numba", "numpy"}


def get_cache_directory() -> Path:
    return Path(os.environ.get("HARDCAST_CACHE_DIR") or user_cache_path("hardcast")) / "kernels"


@cache
def compute_fingerprint(dispatcher: Any) -> str:
    """A hash of the bytecode, options and constants of a kernel and of all that it references, transitively."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    pending, indices = [dispatcher], {dispatcher: 0}
    for function in pending:
        description, callees = _describe_function(function)
        for callee in callees:
            if callee not in indices:
                indices[callee] = len(pending)
                pending.append(callee)
        digest.update(repr((description, [indices[callee] for callee in callees])).encode())
    return digest.hexdigest()


@cache
def _describe_function(function: Any) -> tuple[str, list[Any]]:
    """The function without its docstring and line numbers, and the functions that it references."""
    if is_jitted(function):
        return repr(sorted(function.targetoptions.items())), [function.py_func]
    if isinstance(function, _Intrinsic):
        return "intrinsic", [function._defn]
    codes = list(_walk_code(function.__code__))
    names = list(dict.fromkeys(name for code in codes for name in code.co_names))
    values = [
        *(value for code in codes for value in code.co_consts if value is not function.__doc__),
        *(cell.cell_contents for cell in function.__closure__ or ()),
        *(function.__defaults__ or ()),
        *_resolve_names(function.__globals__, names, set()),
    ]
    callees: list[Any] = []
    parts = [function.__module__, function.__qualname__, *((code.co_code, code.co_names) for code in codes)]
    return repr([*parts, *(_describe_value(value, callees) for value in values)]), callees


def _walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _walk_code(constant)


def _resolve_names(namespace: dict[str, Any], names: list[str], visited: set[ModuleType]) -> Iterator[Any]:
    """The values of `names` in `namespace`, and in the modules among them, as for `module.CONSTANT`."""
    for value in (namespace[name] for name in names if name in namespace):
        yield value
        if isinstance(value, ModuleType) and value not in visited and not _is_builtin(value.__name__):
            visited.add(value)
            yield from _resolve_names(vars(value), names, visited)


def _describe_value(value: Any, callees: list[Any]) -> object:
    """A description that is the same in every process. A function is appended to `callees` instead."""
    is_project_function = isinstance(value, FunctionType) and not _is_builtin(value.__module__)
    if is_project_function or is_jitted(value) or isinstance(value, _Intrinsic):
        callees.append(value)
        return "function"
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, tuple):
        return _describe_value(type(value), callees), [_describe_value(item, callees) for item in value]
    if isinstance(value, CodeType):
        return "code"
    if isinstance(value, EnumType):
        return repr(value.__members__)
    if hasattr(value, "__name__"):
        return getattr(value, "__module__", ""), value.__name__, getattr(value, "_fields", ())
    return value


def _is_builtin(module_name: str) -> bool:
    return module_name.partition(".")[0] in _COMPILER_PACKAGES


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    """The directory's name is the whole key, so the cache is also valid for a copy of the source at another path."""

    def __init__(self, function: Any) -> None:
        self._directory = function.cache_directory

    def get_cache_path(self) -> str:
        return str(self._directory)

    def get_source_stamp(self) -> str:
        return ""

    def get_disambiguator(self) -> str:
        return "0"

    @classmethod
    def from_function(cls, function: Any, source_path: str) -> "_Locator":
        return cls(function)


class _CacheImplementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _FunctionCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImplementation


class KernelCache:
    """A dispatcher's cache. It is opened on first use, since a kernel may reference names that are defined after it."""

    def __init__(self, dispatcher: Any, get_signature: Callable[[], object]) -> None:
        self._dispatcher, self._get_signature = dispatcher, get_signature

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function_cache, name)

    @cached_property
    def directory(self) -> Path:
        key = f"{compute_fingerprint(self._dispatcher)} {self._get_signature()}"
        return get_cache_directory() / hashlib.sha256(key.encode()).hexdigest()[:20]

    @cached_property
    def _function_cache(self) -> Any:
        self._dispatcher.py_func.cache_directory = self.directory  # numba gives the locator only the function
        return _FunctionCache(self._dispatcher.py_func)
