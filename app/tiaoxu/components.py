"""The files of a model in the form that is mapped into memory. See docs/model-format.md."""

from pathlib import Path

import numpy as np

from tiaoxu.grammar.table import RuleTable
from tiaoxu.grammar.vocabulary import BEGIN, END, Vocabulary
from tiaoxu.kernels import Array, frozen
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.lm.chart import new_chart
from tiaoxu.manifest import PARSING, Manifest
from tiaoxu.search.books import SITED, WORD_CHOICE, estimate_rules

SOURCE_WORDS, TARGET_WORDS, CASING = "source.words", "target.words", "casing.words"
WORD_LISTS = (SOURCE_WORDS, TARGET_WORDS, CASING)
LM, LM_WORDS = "lm.binary", "lm.words.npy"
ESTIMATES = "estimates.npy"
# These are the same in the packed form.
WORD_MODEL, PARSER, WORD_LABELS, MEMORY = "words.npz", "parser.npz", "labels.npz", "memory.json.xz"


def classifier_file(decoder: str, reordering: str) -> str:
    return f"{decoder}.{reordering}.npz"


def network_names(manifest: Manifest) -> set[str]:
    names = {classifier_file(*choice) for choice in manifest.choices() if choice[1] != "none"}
    for name, settings in manifest.decoders.items():
        if settings.rules:
            names.add(PARSER if name in PARSING else WORD_LABELS)
        if any(SITED[WORD_CHOICE] in weights for weights in settings.weights.values()):
            names.add(WORD_MODEL)
    return names


def file_names(tables: list[str]) -> list[str]:
    arrays = [ESTIMATES, *(f"{name}.npy" for name in RuleTable._fields)]
    return [*WORD_LISTS, LM, LM_WORDS, *(f"{table}/{name}" for table in tables for name in arrays)]


def map_array(path: Path) -> Array:
    return frozen(np.load(path, mmap_mode="r"))


def map_table(folder: Path) -> RuleTable:
    return RuleTable(*(map_array(folder / f"{name}.npy") for name in RuleTable._fields))


def save_table(folder: Path, table: RuleTable) -> None:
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
        table, chart = map_table(folder / name), new_chart(model, 1 << 17)
        estimates = estimate_rules(chart, frozen(lm_words), table.first_symbol, table.symbols)
        np.save(folder / name / ESTIMATES, estimates)
