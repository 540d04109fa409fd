"""What a newly trained model's manifest says before it is tuned."""

from tiaoxu.manifest import DecoderSettings, FeatureRoles, Manifest, TextSettings
from tiaoxu.training.phrases import MAX_SPAN
from tiaoxu.training.scoring import COLUMNS, RULE_LIMIT

TABLE = "hiero"
BEAM = 150
# Rounded from weights tuned on general text. They serve a corpus that is too small to tune on.
WEIGHTS = {
    "lm": 0.135,
    "word_penalty": -0.42,
    "target_given_source": 0.11,
    "source_given_target": 0.07,
    "lexical_target_given_source": 0.04,
    "lexical_source_given_target": 0.045,
    "coherence": 0.14,
    "rarity": -0.55,
    "variables": 0.03,
    "swaps": -0.08,
    "dropped_words": -0.06,
    "rules": -0.05,
    "glue": -0.06,
    "unknown": -1.0,
}


def manifest(name: str, text: TextSettings, packed: bool) -> Manifest:
    roles = FeatureRoles(
        lm="lm", words="word_penalty", rules="rules", join={"glue": 1}, unknown={"unknown": 1}
    )
    hiero = DecoderSettings(
        table=TABLE,
        columns=list(COLUMNS),
        max_span=MAX_SPAN,
        rule_limit=RULE_LIMIT,
        roles=roles,
        weights={"none": WEIGHTS},
    )
    return Manifest(name=name, beam=BEAM, text=text, decoders={"hiero": hiero}, packed=packed)
