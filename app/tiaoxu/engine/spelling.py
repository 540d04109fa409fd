"""A model's way with foreign names."""

from collections.abc import Sequence
from pathlib import Path

from tiaoxu.grammar.vocabulary import OUT_OF_VOCABULARY
from tiaoxu.model.bundle import Bundle
from tiaoxu.text.foreign_names import ForeignNames
from tiaoxu.text.speller import SPELLING, Speller


def load_foreign_names(bundle: Bundle) -> ForeignNames | None:
    """Only a model whose dictionaries had many names can spell others."""
    if SPELLING not in bundle.manifest.files:
        return None
    ranks = bundle.source.ids
    table = bundle.table(bundle.manifest.main_decoder().table)

    def has_rule(words: Sequence[str]) -> bool:
        return bool(table.rules_of([ranks.get(word, OUT_OF_VOCABULARY) for word in words]))

    def load(path: Path) -> ForeignNames:
        return ForeignNames(Speller(path, bundle.target.ids), ranks, has_rule)

    return bundle.load(SPELLING, load)
