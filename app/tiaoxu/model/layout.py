"""The files of a model in the form that is mapped into memory. See docs/model-format.md."""

from pathlib import Path

import numpy as np

from tiaoxu.grammar.table import RuleTable
from tiaoxu.grammar.vocabulary import BEGIN, END, Vocabulary
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.lm.chart import new_chart
from tiaoxu.search.grammars import estimate_rules
from tiaoxu.util.arrays import Array, frozen

SOURCE_WORDS = "source.words"
TARGET_WORDS = "target.words"
CASING = "casing.words"
WORD_LISTS = (SOURCE_WORDS, TARGET_WORDS, CASING)
LM = "lm.binary"
LM_WORDS = "lm.words.npy"
ESTIMATES = "estimates.npy"
MEMORY = "memory.json.xz"  # the same in the packed form, as are the features' and decoders' files


def file_names(tables: list[str]) -> list[str]:
    """The files that every mapped model with these tables has."""
    arrays = [ESTIMATES, *(f"{name}.npy" for name in RuleTable._fields)]
    return [*WORD_LISTS, LM, LM_WORDS, *(f"{table}/{name}" for table in tables for name in arrays)]


def map_array(path: Path) -> Array:
    """A read-only array that is mapped from its file, and so shared between processes."""
    return frozen(np.load(path, mmap_mode="r"))


def map_table(folder: Path) -> RuleTable:
    """A table that `save_table` wrote."""
    return RuleTable(*(map_array(folder / f"{name}.npy") for name in RuleTable._fields))


def save_table(folder: Path, table: RuleTable) -> None:
    """Write a table as a folder, with a file for each array."""
    folder.mkdir(exist_ok=True)
    for name, array in table._asdict().items():
        np.save(folder / f"{name}.npy", array)


def link_to_language_model(folder: Path, tables: list[str]) -> None:
    """Write what follows from the language model together with the vocabulary and the tables."""
    model = LanguageModel(folder / LM)
    words = Vocabulary.load(folder / TARGET_WORDS).words
    lm_words = np.fromiter(map(model.text_index, words), np.int32)
    lm_words[[BEGIN, END]] = model.begin_word, model.end_word
    np.save(folder / LM_WORDS, lm_words)
    for name in tables:
        table = map_table(folder / name)
        chart = new_chart(model, 1 << 17)
        estimates = estimate_rules(chart, frozen(lm_words), table.first_symbol, table.symbols)
        np.save(folder / name / ESTIMATES, estimates)
