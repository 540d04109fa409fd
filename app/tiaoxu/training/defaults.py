"""What a newly trained model's manifest says before it is tuned."""

from collections.abc import Sequence

from tiaoxu.manifest import DecoderSettings, FeatureRoles, Features, Manifest, TextSettings
from tiaoxu.training import syntactic
from tiaoxu.training.extraction import MAX_SOURCE
from tiaoxu.training.instances import BLOCK_SPAN
from tiaoxu.training.phrases import MAX_SPAN
from tiaoxu.training.scoring import COLUMNS, RULE_LIMIT

TABLE = "hiero"
BEAM = 150
# Rounded from weights tuned on general text. They serve a corpus that is too small to tune on.
WEIGHTS = {
    "lm": 0.1,
    "word_penalty": -0.17,
    "target_given_source": 0.1,
    "source_given_target": 0.08,
    "lexical_target_given_source": 0.06,
    "lexical_source_given_target": 0.03,
    "coherence": 0.1,
    "rarity": -0.39,
    "variables": 0.02,
    "swaps": 0.0,
    "dropped_words": 0.0,
    "added_words": 0.06,
    "spread": 0.03,
    "rules": -0.1,
    "glue": -0.08,
    "length_if_rare": 0.45,
    "length_if_short": -0.08,
    "unknown": -1.0,
}
WORD_MODEL = {"word_choice": 0.12, "word_drop": 0.2, "word_sequence": 0.09}
_CLASSIFIED = {
    "variables": 0.08,
    "swaps": 0.3,
    "cohesion": 0.12,
    "order_of_one": 0.05,
    "order_of_two": 0.14,
    "two_variables": 0.15,
}
_BLOCKS = {"straight": -0.06, "inverted": 0.05, "order_of_two": 0.1}
_SYNTACTIC = {
    "parse": 0.025,
    "syntax_target_given_source": 0.13,
    "syntax_source_given_target": 0.02,
    "syntax_coherence": 0.06,
    "syntax_swaps": 0.18,
    "syntax_wordless": 0.0,
    "syntax_rules": -0.05,
}
# Each syntax-based decoder's table, and its further settings.
SYNTAX: dict[str, tuple[str, dict[str, float]]] = {
    "tree": ("tree", {"beam": 70}),
    "forest": ("tree", {"threshold": 10.0}),
    "joint": ("tree", {"threshold": 6.0, "max_span": 16}),
    "dependency": ("dependency", {"beam": 120}),
    "treelet": ("treelet", {}),
}


def _weights(decoder: str, reordering: str) -> Features:
    if decoder in SYNTAX:
        return WEIGHTS | _SYNTACTIC
    if reordering == "none":
        return WEIGHTS
    if decoder == "btg":
        return WEIGHTS | _BLOCKS | ({"cohesion": 0.05} if reordering == "maxent" else {})
    return WEIGHTS | _CLASSIFIED


def shared(weights: Features) -> Features:
    """Those that mean the same to every decoder and reordering."""
    return {n: w for n, w in weights.items() if n not in _CLASSIFIED | _BLOCKS | _SYNTACTIC}


def manifest(
    name: str,
    text: TextSettings,
    packed: bool,
    choices: Sequence[tuple[str, str]],
    word_model: bool,
) -> Manifest:
    roles = FeatureRoles(
        lm="lm", words="word_penalty", rules="rules", join={"glue": 1}, unknown={"unknown": 1}
    )
    decoders = {}
    for decoder in dict(choices):
        rules, further = SYNTAX.get(decoder, (None, {}))
        settings = {
            "table": TABLE,
            "columns": COLUMNS,
            "max_span": {"hiero": MAX_SPAN, "btg": BLOCK_SPAN}.get(decoder, MAX_SOURCE),
            "rule_limit": 2 * RULE_LIMIT,  # an adapted model has the rules of two
            "roles": roles,
            "rules": rules,
            "rule_columns": syntactic.COLUMNS if rules else [],
            "weights": {
                choice[1]: _weights(*choice) | (WORD_MODEL if word_model else {})
                for choice in choices
                if choice[0] == decoder
            },
        }
        decoders[decoder] = DecoderSettings.model_validate(settings | further)
    return Manifest(name=name, beam=BEAM, text=text, decoders=decoders, packed=packed)
