"""Every context-dependent feature. To add one, write its class and list it here."""

from typing import Any

from tiaoxu.features.base import Feature
from tiaoxu.features.fuzzy import FuzzyMatches
from tiaoxu.features.label import Label
from tiaoxu.features.length import ClauseLength, Length
from tiaoxu.features.lexical import Lexical
from tiaoxu.features.reordering.feature import Reordering
from tiaoxu.model.manifest import SystemName, Weights

FEATURES: tuple[type[Feature[Any, Any]], ...] = (
    Reordering,
    Lexical,
    Length,
    ClauseLength,
    Label,
    FuzzyMatches,
)


def features_used(system: SystemName, weights: Weights) -> list[type[Feature[Any, Any]]]:
    """Those that a system has."""
    return [feature for feature in FEATURES if feature.is_used(system, weights)]
