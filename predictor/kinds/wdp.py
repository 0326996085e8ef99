"""Winner determination in a combinatorial auction."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, NotRequired

from typing_extensions import TypedDict

from predictor.kinds.declaration import Block, Declaration, ItemList, NumberRange, Option, Table
from predictor.kinds.shared_options import DECIMAL, IGNORE_HEADER

if TYPE_CHECKING:
    from predictor.kinds.kind import AnyKind
    from problems.wdp.auction import Auction

_BIDDING = Option(
    "bidding",
    "Auctions: the bidding language, xor (at most one winning bid per bidder) or or (any number).",
    label="Winning bids per bidder",
    choices={"xor": "At most one (XOR)", "or": "Any number (OR)"},
    prompt="How many of a bidder's bids may win?",
)
_TIES = Option(
    "ties",
    "Auctions: with canonical, the earliest bids win a tie, whichever solver runs.",
    label="Ties",
    choices={"any": "Any optimum", "canonical": "Earliest bids"},
    affects_parsing=False,
)
_LITERAL_NAMES = Option(
    "literal_names",
    "Auctions: read each good's name literally, even if it looks like a list or quantity.",
    label="Names of goods",
    choices={"true": "Read names literally"},
    prompt="Is this the name of one good?",
)
_DIRECTION = Option(
    "direction",
    "Auctions: forward maximizes revenue, and reverse covers the demand at least cost.",
    label="Direction",
    choices={"forward": "Sale: highest revenue", "reverse": "Tender: lowest cost"},
    prompt="Is this a sale or a tender?",
)
_MAX_WINNERS = Option(
    "max_winners",
    "Auctions: the most bidders that may win.",
    label="Most winning bidders",
    number_range=NumberRange(1, 10**9, is_integer=True),
)
_GAP = Option(
    "gap",
    "Auctions: stop once the bound is within this fraction of the revenue or cost, such as 0.01.",
    label="Relative gap",
    number_range=NumberRange(0, 1),
    affects_parsing=False,
)
_PAYMENTS = Option(
    "payments",
    "Auctions: add each winning bidder's payment, by vcg or as the core point nearest to it (core).",
    label="Payments",
    choices={"vcg": "VCG", "core": "Core, nearest to VCG"},
    affects_parsing=False,
)


class WinningBid(TypedDict):
    id: str | int
    price: str
    goods: list[str | int]
    bidder: NotRequired[str]
    quantities: NotRequired[list[int]]


class AuctionSolution(TypedDict, total=False):
    """Amounts are exact decimal strings.

    A sale has `revenue` and `upper_bound`, and a tender `cost` and `lower_bound`. An infeasible tender has `reason`
    in place of an allocation.
    """

    winners: list[str | int]
    revenue: str
    upper_bound: str
    cost: str
    lower_bound: str
    winning_bids: list[WinningBid]
    payments: dict[str, str]
    reason: str
    uncovered_good: str | int
    direction: str
    bidding: str
    max_winners: int


def format_solution(solution: AuctionSolution) -> Iterator[Block]:
    if "reason" in solution:
        yield f"Infeasible: {solution['reason']}"
        return
    if "cost" in solution:
        yield f"Cost: {_format_total(solution['cost'], solution['lower_bound'], 'least', 'lower')}"
    else:
        yield f"Revenue: {_format_total(solution['revenue'], solution['upper_bound'], 'most', 'upper')}"
    bids = solution["winning_bids"]
    yield "Winning bids:" if bids else "Winning bids: none"
    if bids:
        columns = ["id", "bidder", "price"] if any("bidder" in bid for bid in bids) else ["id", "price"]
        # The goods are the last column, so that a large bundle pads no other row.
        rows = [[*(bid.get(column, "") for column in columns), ItemList(_format_goods(bid), ", ")] for bid in bids]
        yield Table([*columns, "goods"], rows)
    if payments := solution.get("payments"):
        yield "Payments:"
        yield Table(["bidder", "payment"], list(payments.items()))


def _format_total(total: str, bound: str, superlative: str, side: str) -> str:
    if total == bound:
        return f"{total}, the {superlative} possible"
    if not Decimal(total):
        return f"{total}, with the {side} bound {bound}"
    return f"{total}, within {100 * abs(float(Decimal(bound) / Decimal(total) - 1)):.3g}% of the {side} bound {bound}"


def _format_goods(bid: WinningBid) -> Sequence[object]:
    if "quantities" not in bid:
        return bid["goods"]
    return [f"{quantity} x {good}" for good, quantity in zip(bid["goods"], bid["quantities"], strict=True)]


def _get_forecast_warning(auction: "Auction") -> str | None:
    if auction.payment_rule:
        return "the forecast is for finding an optimum; payments take at least one more solve per winning bidder"
    if auction.gap:
        return "the forecast is for proving an optimum; reaching the gap may take less time"
    return "the forecast is for finding an optimum; tie-breaking takes more time" if auction.canonical_ties else None


def _get_unfamiliar_reason(auction: "Auction") -> str | None:
    if auction.is_packing:
        return None
    return (
        "the model has no runs of auctions with quantities, supplies, direction=reverse or max_winners, so the "
        "forecast is that of a single-unit sale of similar size, and may be far off"
    )


def build_kind() -> "AnyKind":
    from features.wdp import BASELINE_FEATURES, FEATURE_GROUPS
    from predictor.kinds.kind import Kind
    from problems.wdp.answer import accept_answer, get_status
    from problems.wdp.cats import write_cats
    from problems.wdp.description import describe_answer
    from problems.wdp.graph import build_bid_graph
    from problems.wdp.reader import EXAMPLES, is_auction, read_auction
    from problems.wdp.solution import get_unsupported_reason, read_solution
    from problems.wdp.writers import FORMATS
    from solvers.wdp import SOLVERS

    return Kind(
        name=DECLARATION.name,
        json_key="bids",
        has_header=is_auction,
        read=read_auction,
        write=write_cats,
        size_feature="bids",
        get_forecast_warning=_get_forecast_warning,
        get_unfamiliar_reason=_get_unfamiliar_reason,
        get_status=get_status,
        get_unwritable_reason=get_unsupported_reason,
        summary_keys=("revenue", "upper_bound", "cost", "lower_bound"),
        graph=build_bid_graph,
        read_solution=read_solution,
        feature_groups=FEATURE_GROUPS,
        baseline_features=BASELINE_FEATURES,
        solvers=SOLVERS,
        time_shares={"lp-branch": 1, "branch-cut": 0.06, "highs": 0.1, "clique": 0.04, "annealing": 0.01},
        accept=accept_answer,
        describe=describe_answer,
        examples=EXAMPLES,
        formats=FORMATS,
    )


DECLARATION = Declaration(
    name="wdp",
    title="Auction",
    format_names="CSV, .xlsx, CATS, Lau-Guo, JSON",
    related_names=("auction", "bids", "cats", "csv", "xlsx"),
    options=(_BIDDING, _DIRECTION, _MAX_WINNERS, _PAYMENTS, _GAP, _TIES, DECIMAL, _LITERAL_NAMES, IGNORE_HEADER),
    solve_columns={"revenue": 6, "upper_bound": 7, "lower_bound": 10, "cost": 16},
    solution_schema=AuctionSolution,
    format_solution=format_solution,
    build_kind=build_kind,
)
