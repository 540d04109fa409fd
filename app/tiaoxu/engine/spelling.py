"""A model's way with foreign names."""

from collections.abc import Container
from pathlib import Path

from tiaoxu.lm.binding import LanguageModel
from tiaoxu.model.bundle import Bundle
from tiaoxu.text.foreign_names import ForeignNames
from tiaoxu.text.speller import SPELLING, Speller


def load_speller(path: Path, english: Container[str]) -> Speller:
    """From its file."""
    return Speller(path, english, lambda arpa: LanguageModel(arpa).kenlm)


def load_foreign_names(bundle: Bundle) -> ForeignNames | None:
    """Only a model whose dictionaries had many names can spell others."""

    def load(path: Path) -> ForeignNames:
        return ForeignNames(load_speller(path, bundle.target.ids), bundle.source.ids)

    return bundle.load(SPELLING, load) if SPELLING in bundle.manifest.files else None
