"""What a newly trained model's manifest says before it is tuned."""

from collections.abc import Collection
from typing import Any

from tiaoxu.decoders.specs import DECODERS, SYSTEMS
from tiaoxu.features.base import Feature
from tiaoxu.grammar.columns import Column
from tiaoxu.model.manifest import DecoderSettings, FeatureRoles, Manifest, NetworkSettings, Weights
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.rules import scoring, syntactic

BEAM = 150
# Rounded from weights tuned on general text. They serve a corpus that is too small to tune on.
# Each decoder's spec and each context feature adds its own.
_WEIGHTS = {
    "lm": 0.1,
    "word_penalty": -0.17,
    Column.TARGET_GIVEN_SOURCE: 0.1,
    Column.SOURCE_GIVEN_TARGET: 0.08,
    Column.LEXICAL_TARGET_GIVEN_SOURCE: 0.06,
    Column.LEXICAL_SOURCE_GIVEN_TARGET: 0.03,
    Column.COHERENCE: 0.1,
    Column.RARITY: -0.39,
    Column.VARIABLES: 0.02,
    Column.SWAPS: 0.0,
    Column.DROPPED_WORDS: 0.0,
    Column.ADDED_WORDS: 0.06,
    Column.SPREAD: 0.03,
    Column.DOMAIN: 0.08,
    Column.IN_LABELS: 0.0,
    Column.AS_LABEL: 0.0,
    "rules": -0.1,
    "glue": -0.08,
    "unknown": -1.0,
}
# These lean on the rules, as a network that is not well trained needs.
NETWORK = NetworkSettings(
    weights=frozendict(
        network=1.0,
        agreement_1=2.0,
        agreement_2=1.0,
        agreement_3=0.8,
        agreement_4=0.8,
        word_penalty=-0.4,
        words_if_rare=0.5,
        words_if_short=-0.2,
        lm=0.5,
        invented=-1.1,
        repeated=-1.2,
        untranslated=-1.9,
        dropped=-0.5,
        proposed=0.0,
    )
)
_ROLES = FeatureRoles(
    lm="lm",
    words="word_penalty",
    rules="rules",
    join=frozendict(glue=1.0),
    unknown=frozendict(unknown=1.0),
)


def shared(weights: Weights) -> Weights:
    """Those that mean the same to every system."""
    specific = {
        name for each in SYSTEMS for name in DECODERS[each.decoder].reorderings[each.reordering]
    }
    return {name: weight for name, weight in weights.items() if name not in specific}


def manifest(name: str, recipe: Recipe, features: Collection[type[Feature[Any, Any]]]) -> Manifest:
    """`features` are those that the corpus could train, or that need no training."""
    common = dict(_WEIGHTS)
    for feature in features:
        common |= feature.starting_weights
    decoders = {}
    for decoder, reorderings in recipe.reorderings().items():
        spec = DECODERS[decoder]
        weights = {each: frozendict({**common, **spec.reorderings[each]}) for each in reorderings}
        decoders[decoder] = DecoderSettings(
            table=scoring.TABLE,
            columns=scoring.COLUMNS,
            max_span=spec.max_span,
            rule_limit=2 * scoring.RULE_LIMIT,  # an adapted model has the rules of two
            roles=_ROLES,
            rules=spec.rules.table if spec.rules else None,
            rule_columns=list(syntactic.COLUMNS) if spec.rules else [],
            variant=spec.variant,
            threshold=spec.threshold,
            beam=spec.beam,
            weights=frozendict(weights),
        )
    return Manifest(
        name=name,
        beam=BEAM,
        text=recipe.text,
        decoders=decoders,
        network=NETWORK if recipe.network_minutes else None,
        packed=bool(recipe.megabytes),
    )
