"""The list of kinds, in display order."""

from predictor.kinds import coloring, count, game, sat, wdp

DECLARATIONS = {
    declaration.name: declaration
    for declaration in (sat.DECLARATION, wdp.DECLARATION, game.DECLARATION, coloring.DECLARATION, count.DECLARATION)
}

KIND_OPTIONS = sorted(
    dict.fromkeys(option for declaration in DECLARATIONS.values() for option in declaration.options),
    key=lambda option: option.is_flag,
)
"""The options of all kinds, each once, with the flags last."""
