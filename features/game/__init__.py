"""The feature groups of a game. Those that solve the most games are listed first."""

from features.game.compression import COMPRESSION
from features.game.cycles import CYCLES
from features.game.payoffs import PAYOFFS
from features.game.probes import LEMKE_HOWSON_PROBE, LOGIT_PROBE, NEWTON_PROBE, REGRET_MATCHING_PROBE, TRACING_PROBE
from features.game.reduction import DOMINANCE, PURE, SHAPE
from features.game.tiny import TINY_PROBE
from features.group import FeatureGroup
from problems.game.answer import Profile
from problems.game.game import Game

FEATURE_GROUPS: tuple[FeatureGroup[Game, Profile], ...] = (
    TINY_PROBE,
    PURE,
    SHAPE,
    DOMINANCE,
    REGRET_MATCHING_PROBE,
    LEMKE_HOWSON_PROBE,
    LOGIT_PROBE,
    NEWTON_PROBE,
    PAYOFFS,
    CYCLES,
    TRACING_PROBE,
    COMPRESSION,
)

BASELINE_FEATURES = tuple(
    name for group in FEATURE_GROUPS if not (group.is_probe or group.is_optional) for name in group.feature_names
)
