"""What a newly trained model's manifest says before it is tuned."""

from tiaoxu.manifest import DecoderSettings, FeatureRoles, Manifest, TextSettings
from tiaoxu.training.phrases import MAX_SPAN
from tiaoxu.training.scoring import COLUMNS, RULE_LIMIT

TABLE = "hiero"
BEAM = 60
WEIGHTS = {
    "lm": 0.2,
    "word_penalty": -0.5,
    "target_given_source": 0.15,
    "source_given_target": 0.08,
    "lexical_target_given_source": 0.06,
    "lexical_source_given_target": 0.06,
    "coherence": 0.08,
    "rarity": -0.15,
    "variables": -0.05,
    "swaps": -0.05,
    "dropped_words": -0.05,
    "rules": 0.0,
    "glue": 0.0,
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
