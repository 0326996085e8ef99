"""What an upload states for each good: its supply or demand, and its reserve price."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from problems.diagnostics import Warn, quote_excerpt
from problems.errors import ErrorCode, InputError
from problems.kernels import Int64s
from problems.sparse import Rows, get_row_sizes
from problems.wdp.names import Name, check_confusables, normalize_name
from problems.wdp.prices import ErrorFactory, read_prices, remap_errors

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class GoodTable:
    """Matches the names in `supply`, `demand` and `reserves` to the goods of the bids."""

    goods: Sequence[Name]
    literal_names: bool
    warn: Warn

    def read_limits(self, limits: Mapping[str, int], field: str) -> tuple[Int64s, list[Name]]:
        """Each good's limit, 1 by default, and the goods that have a positive limit but are in no bid."""
        by_name, unused = self._match_names(limits, field)
        if field == "supply":
            self._warn_unused(unused, "supplies")
        return np.array([by_name.get(key, 1) for key in self._keys], np.int64), [
            name for name in unused if by_name[name]
        ]

    def read_reserves(self, reserves: Mapping[str, str]) -> tuple[list[int | None], int]:
        """Each good's reserve price per unit, in units of 10 ** -decimals, and `decimals`."""
        create_error = _create_error_factory(list(reserves), "reserve")
        amounts, decimals = read_prices(list(reserves.values()), create_error)
        if min(amounts) < 0:
            raise create_error(amounts.index(min(amounts)), "a reserve price cannot be negative")
        by_name, unused = self._match_names(dict(zip(reserves, amounts, strict=True)), "reserve")
        self._warn_unused(unused, "reserves")
        return [by_name.get(key) for key in self._keys], decimals

    @cached_property
    def _keys(self) -> list[str]:
        return list(map(normalize_name, map(str, self.goods)))

    def _match_names(self, values: Mapping[str, _Value], field: str) -> tuple[dict[str, _Value], list[str]]:
        names, known = list(map(normalize_name, values)), set(self._keys)
        create_error = _create_error_factory(names, field)
        if len(set(names)) < len(names):
            raise create_error(
                names.index(Counter(names).most_common(1)[0][0]), "it is given twice, in two Unicode forms"
            )
        if unused := [name for name in names if name not in known]:
            create_unused_error = remap_errors(create_error, lambda index: names.index(unused[index - len(self.goods)]))
            check_confusables(self._keys + unused, "goods", self.literal_names, create_unused_error)
        return dict(zip(names, values.values(), strict=True)), unused

    def _warn_unused(self, names: list[str], plural: str) -> None:
        if names:
            first = quote_excerpt(names[0])
            self.warn(f"{plural} for goods that nobody bids on: {len(names):,}, the first for {first}; a typo?")


def sum_by_bid(bundles: Rows, entry_values: NDArray[np.generic]) -> NDArray[np.object_]:
    """For each bid, the sum of `entry_values`, which is parallel to `bundles.items`, in Python integers."""
    has_goods = get_row_sizes(bundles) > 0
    sums = np.zeros(has_goods.size, object)
    sums[has_goods] = np.add.reduceat(entry_values.astype(object), bundles.offsets[:-1][has_goods])
    return sums


def _create_error_factory(names: list[str], field: str) -> ErrorFactory:
    def create_error(index: int, cause: str, *, code: ErrorCode | None = None, option: str | None = None) -> InputError:
        return InputError(f"the {field} for {quote_excerpt(names[index])}: {cause}", code=code, option=option)

    return create_error
