"""The values of the auction-specific options."""

from typing import Literal

Bidding = Literal["xor", "or"]
Ties = Literal["any", "canonical"]
DecimalMark = Literal["point", "comma"]
Direction = Literal["forward", "reverse"]
PaymentRule = Literal["vcg", "core"]
