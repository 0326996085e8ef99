"""Looking up a kind by the name that a user gave."""

from difflib import get_close_matches

from predictor.kinds.declarations import DECLARATIONS
from predictor.kinds.kind import AnyKind
from predictor.kinds.registry import KINDS
from problems.diagnostics import quote_excerpt
from problems.errors import ErrorCode, InputError


def get_kind(name: str) -> AnyKind:
    if name in KINDS:
        return KINDS[name]
    names_by_kind = {kind: (kind, *declaration.related_names) for kind, declaration in DECLARATIONS.items()}
    closest = get_close_matches(name[:60].lower(), set().union(*names_by_kind.values()), 1, 0.7)
    suggestions = [kind for kind, names in names_by_kind.items() if closest and closest[0] in names]
    hint = f" (did you mean {' or '.join(suggestions)}?)" if suggestions else ""
    message = f"no kind {quote_excerpt(name)}{hint}; there are {', '.join(KINDS)}"
    raise InputError(message, code=ErrorCode.INVALID_OPTION, option="kind")
