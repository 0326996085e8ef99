"""The generators of games: GAMUT's 35 under -random_params, its presets, and some with few pure equilibria."""

from dataclasses import replace

from problems.game.game import Game
from training.generators.game import (
    classic,
    contests,
    coordination,
    graph_variants,
    graphical,
    local_effect,
    markets,
    subsets,
    timing,
    two_actions,
    unstructured,
)
from training.generators.game.classes import expand_classes
from training.generators.game.factory import make_generator, make_preset
from training.generators.game.sizes import ANY, SQUARE, TWO_ACTIONS, TWO_PLAYERS, UNEQUAL, make_sizes, make_square
from training.generators.generator import Generator

_SYMMETRIC, _PURE, _UNIQUE = map(expand_classes, ("symmetric", "pure-equilibrium", "unique-equilibrium"))
_ZERO_SUM, _CONSTANT_SUM, _COMMON_PAYOFF = map(expand_classes, ("zero-sum", "constant-sum", "common-payoff"))
_POTENTIAL, _SUPERMODULAR = map(expand_classes, ("potential", "supermodular"))
_COORDINATION = expand_classes("potential", "supermodular")
_CYCLIC = expand_classes("zero-sum", "unique-equilibrium")
_DILEMMA = expand_classes("symmetric", "potential", "dominant-strategy")
_BIDIRECTIONAL = _SYMMETRIC | expand_classes("potential", players=2)
_UNIFORM_LEG = _SYMMETRIC | expand_classes("potential", graph="CompleteGraph")
_CONTEST = _SYMMETRIC | expand_classes("zero-sum", noise=0)
_CONGESTION = expand_classes("symmetric", "potential", shared=True)
_LARGE_UNEQUAL = make_sizes(unequal=True, typical_actions=(40, 300))

# D1 to D24 of table 7.1 in Nudelman's thesis (2005), in order.
_THESIS = (
    make_generator("BertrandOligopoly", markets.build_bertrand_oligopoly, ANY, _SYMMETRIC),
    make_preset("BidirectionalLEG-CG", local_effect.build_bidirectional, "complete", _BIDIRECTIONAL),
    make_preset("BidirectionalLEG-RG", local_effect.build_bidirectional, "random", _BIDIRECTIONAL),
    make_preset("BidirectionalLEG-SG", local_effect.build_bidirectional, "star", _BIDIRECTIONAL),
    make_generator("CovariantGame-Pos", unstructured.build_positively_covariant, UNEQUAL, is_preset=True),
    make_generator("CovariantGame", unstructured.build_covariant, UNEQUAL, accept=unstructured.has_valid_correlation),
    make_generator("CovariantGame-Zero", unstructured.build_uncorrelated, UNEQUAL, is_preset=True),
    make_generator("DispersionGame", coordination.build_dispersion, ANY, _SYMMETRIC | _COMMON_PAYOFF),
    make_preset("GraphicalGame-RG", graphical.build_graphical, "random"),
    make_preset("GraphicalGame-Road", graphical.build_graphical, "road"),
    make_preset("GraphicalGame-SG", graphical.build_graphical, "star"),
    make_preset("GraphicalGame-SW", graphical.build_graphical, "small-world"),
    make_generator("MinimumEffortGame", coordination.build_minimum_effort, ANY, _SYMMETRIC | _COORDINATION),
    make_preset("PolymatrixGame-CG", graphical.build_polymatrix, "complete"),
    make_preset("PolymatrixGame-RG", graphical.build_polymatrix, "random"),
    make_preset("PolymatrixGame-Road", graphical.build_polymatrix, "road"),
    make_preset("PolymatrixGame-SW", graphical.build_polymatrix, "small-world"),
    make_generator("RandomGame", unstructured.build_uniform, UNEQUAL),
    make_generator("TravelersDilemma", timing.build_travelers_dilemma, ANY, _SYMMETRIC | _PURE),
    make_preset("UniformLEG-CG", local_effect.build_uniform, "complete", _SYMMETRIC | _POTENTIAL),
    make_preset("UniformLEG-RG", local_effect.build_uniform, "random", _SYMMETRIC),
    make_preset("UniformLEG-SG", local_effect.build_uniform, "star", _SYMMETRIC),
    make_generator("LocationGame", markets.build_location, TWO_PLAYERS),
    make_generator("WarOfAttrition", timing.build_war_of_attrition, TWO_PLAYERS, _PURE),
)

THESIS_DISTRIBUTIONS: tuple[str, ...] = tuple(generator.name for generator in _THESIS)

# Most of the thesis's games have a pure equilibrium, which a scan finds. Most of these have none.
_MIXED = (
    make_generator("RandomZeroSum", unstructured.build_zero_sum, make_sizes(two_players=True, unequal=True), _ZERO_SUM),
    make_generator("CovariantGame-Neg", unstructured.build_negatively_covariant, _LARGE_UNEQUAL, is_preset=True),
    make_generator("SymmetricContest", contests.build_symmetric_contest, TWO_PLAYERS, _CONTEST),
    make_generator("ColonelBlotto", contests.build_colonel_blotto, TWO_PLAYERS),
    make_preset("PolymatrixGame-Neg", graphical.build_opposed_polymatrix, "complete"),
)

# The rest of GAMUT. Models would learn little from them: they are small, solved by a scan, or like a preset above.
_ON_DEMAND = (
    make_generator("ArmsRace", markets.build_arms_race, TWO_PLAYERS, _SYMMETRIC),
    make_generator("BattleOfTheSexes", classic.build_battle_of_the_sexes, make_square(2), _COORDINATION),
    make_generator("BidirectionalLEG", graph_variants.build_bidirectional_leg, ANY, _BIDIRECTIONAL),
    make_generator("Chicken", classic.build_chicken, make_square(2), _SYMMETRIC | _POTENTIAL),
    make_generator("CollaborationGame", coordination.build_collaboration, SQUARE, _COMMON_PAYOFF),
    make_generator("CongestionGame", subsets.build_congestion, subsets.CONGESTION_SIZES, _CONGESTION),
    make_generator("CoordinationGame", coordination.build_pure_coordination, SQUARE, _COMMON_PAYOFF),
    make_generator("CournotDuopoly", markets.build_cournot_duopoly, TWO_PLAYERS),
    make_generator("GrabTheDollar", timing.build_grab_the_dollar, TWO_PLAYERS, _SYMMETRIC | _PURE),
    make_generator("GreedyGame", subsets.build_greedy, subsets.GREEDY_SIZES, _ZERO_SUM),
    make_generator("GuessTwoThirdsAve", coordination.build_guess_two_thirds, ANY, _SYMMETRIC | _PURE | _CONSTANT_SUM),
    make_generator("HawkAndDove", classic.build_hawk_and_dove, make_square(2), _DILEMMA),
    make_generator("MajorityVoting", coordination.build_majority_voting, ANY, _PURE),
    make_generator("MatchingPennies", classic.build_matching_pennies, make_square(2), _CYCLIC),
    make_generator("NPlayerChicken", two_actions.build_chicken, TWO_ACTIONS, _SYMMETRIC | _POTENTIAL),
    make_generator(
        "NPlayerPrisonersDilemma", two_actions.build_prisoners_dilemma, TWO_ACTIONS, _DILEMMA | _SUPERMODULAR
    ),
    make_generator("PolymatrixGame", graph_variants.build_polymatrix),
    make_generator("PrisonersDilemma", classic.build_prisoners_dilemma, make_square(2), _DILEMMA),
    make_generator("RandomCompoundGame", two_actions.build_compound, TWO_ACTIONS, _SYMMETRIC | _POTENTIAL),
    make_generator("RandomGraphicalGame", graph_variants.build_graphical),
    make_generator("RandomLEG", graph_variants.build_random_leg, ANY, _SYMMETRIC),
    make_generator("RockPaperScissors", classic.build_rock_paper_scissors, make_square(3), _SYMMETRIC | _CYCLIC),
    make_generator("ShapleysGame", classic.build_shapleys_game, make_square(3), _SYMMETRIC | _UNIQUE),
    make_generator("SimpleInspectionGame", subsets.build_inspection, subsets.INSPECTION_SIZES, _ZERO_SUM),
    make_generator("TwoByTwoGame", classic.build_two_by_two, make_square(2)),
    make_generator("UniformLEG", graph_variants.build_uniform_leg, ANY, _UNIFORM_LEG),
)

GENERATORS: tuple[Generator[Game], ...] = (
    *_THESIS,
    *_MIXED,
    *(replace(generator, for_training=False) for generator in _ON_DEMAND),
)
