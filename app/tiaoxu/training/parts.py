"""The steps that follow from the aligned corpus: rules, networks, the parser and its rules."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np

from tiaoxu import components
from tiaoxu.bundle import bundled_model
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.neural.weights import save_weights
from tiaoxu.neural.words import WordModel
from tiaoxu.progress import bar, cores
from tiaoxu.syntax.parser import Parser
from tiaoxu.syntax.reading import read_trees
from tiaoxu.training import alignment, classifiers, defaults, parsing, scoring, syntactic
from tiaoxu.training.budget import Budget
from tiaoxu.training.corpus import load_corpus
from tiaoxu.training.extraction import Material
from tiaoxu.training.lexicon import Lexicon
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.steps import fingerprint, share, step

_WORD_MODEL_CORPUS = 100_000  # source words; fewer teach it nothing that holds for new text
_SYNTACTIC_RULES = 1 << 21  # the most that one table is counted with


class Parts:
    """Each method gives a folder of files that go into the model."""

    def __init__(
        self, recipe: Recipe, work: Path, text: Path, hints: Sequence[alignment.Hint] = ()
    ) -> None:
        self._recipe, self._work, self._text, self._hints = recipe, work, text, hints
        self.corpus = load_corpus(text)
        self.budget = Budget(recipe.gigabytes, len(self.corpus.source))
        self._source, self._target = (
            Vocabulary.load(text / name) for name in components.WORD_LISTS[:2]
        )
        self._aligned = step(work, "alignment", text.name, self._align)

    def _align(self, folder: Path) -> None:
        with bar("Aligning"):
            links = alignment.align(
                self.corpus, self._source.words, self._target.words, folder, self._hints
            )
            np.savez(folder / "links.npz", **links._asdict())

    def _links(self) -> alignment.Links:
        with np.load(self._aligned / "links.npz") as saved:
            return alignment.Links(**saved)

    @cached_property
    def material(self) -> tuple[Material, Lexicon]:
        words = self._source.words, self._target.words
        return scoring.gather_material(self.corpus, self._links(), words)

    @cached_property
    def rules(self) -> Path:
        def extract(folder: Path) -> None:
            with bar("Extracting rules", 1.2 * len(self.corpus.source)) as advance:
                words = self._source.words, self._target.words
                table = scoring.extract_table(
                    self.corpus,
                    self._links(),
                    words,
                    folder,
                    advance,
                    self.budget.counting_table(scoring.CAPACITY, cores()),
                    self.budget.rules,
                )
                components.save_table(folder / defaults.TABLE, table)

        return step(self._work, "rules", (self._aligned.name, self.budget), extract)

    @property
    def has_word_model(self) -> bool:
        return len(self.corpus.source) >= _WORD_MODEL_CORPUS

    def word_model(self, base: WordModel | None = None) -> Path:
        def train(folder: Path) -> None:
            from tiaoxu.training.networks.words import train_word_model

            train_word_model(self.material[0].phrases, folder / components.WORD_MODEL, base)

        return step(self._work, "word model", self._aligned.name, train)

    def classifiers(self, decoder: str, names: list[str]) -> Path:
        def train(folder: Path) -> None:
            trie = components.map_table(self.rules / defaults.TABLE).trie
            text, lbfgs = self.material[0].phrases, self._recipe.lbfgs
            classifiers.train_classifiers(text, trie, decoder, names, self.budget, lbfgs, folder)

        inputs = self.rules.name, sorted(names), self._recipe.lbfgs
        return step(self._work, f"{decoder} classifiers", inputs, train)

    @cached_property
    def parser(self) -> Path:
        recipe = self._recipe

        def train(folder: Path) -> None:
            if not recipe.treebanks:
                share(bundled_model() / components.PARSER, folder / components.PARSER)
                return
            from tiaoxu.training.networks.parser import train_parser

            trees = [
                tree for path in recipe.treebanks for tree in read_trees(path, recipe.encoding)
            ]
            text = self.corpus.source, self._source.words
            train_parser(trees, recipe.text, *text, folder / components.PARSER)

        return step(
            self._work, "parser", (self._text.name, [*map(fingerprint, recipe.treebanks)]), train
        )

    @cached_property
    def _parsed(self) -> Path:
        recipe = self._recipe

        def parse(folder: Path) -> None:
            own = (tree for path in recipe.trees for tree in read_trees(path, recipe.encoding))
            parser = Parser(self.parser / components.PARSER)
            with bar("Parsing", len(self.corpus.source)) as advance:
                parses = parsing.parse_corpus(
                    self.corpus, self._source, parser, own, recipe.text, advance
                )
            np.savez(folder / "parses.npz", **parses._asdict())

        return step(
            self._work, "parses", (self.parser.name, [*map(fingerprint, recipe.trees)]), parse
        )

    def _parses(self) -> syntactic.Parses:
        with np.load(self._parsed / "parses.npz") as saved:
            return syntactic.Parses(**saved)

    def word_labels(self) -> Path:
        def count(folder: Path) -> None:
            costs = parsing.label_costs(self.corpus.source, self._parses().tags)
            save_weights(folder / components.WORD_LABELS, {"costs": costs})

        return step(self._work, "word labels", self._parsed.name, count)

    def syntactic_rules(self, tables: list[str]) -> Path:
        def extract(folder: Path) -> None:
            (material, lexicon), parses = self.material, self._parses()
            with (
                bar("Syntactic rules", len(tables)) as advance,
                ThreadPoolExecutor(cores()) as threads,
            ):

                def one(name: str) -> None:
                    table = syntactic.extract_rules(
                        name,
                        material,
                        parses,
                        lexicon,
                        self.budget.counting_table(_SYNTACTIC_RULES, min(cores(), len(tables))),
                        advance,
                    )
                    components.save_table(folder / name, table)

                list(threads.map(one, tables))

        return step(
            self._work,
            "syntactic rules",
            (self._aligned.name, self._parsed.name, tables, self.budget),
            extract,
        )
