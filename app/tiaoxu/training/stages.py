"""The stages of a training run that follow from the corpus, and that several others build on."""

import pkgutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np

from tiaoxu.checks.senses import SENSES
from tiaoxu.decoders.specs import RULE_KINDS
from tiaoxu.decoders.syntactic import PARSER
from tiaoxu.grammar.vocabulary import Vocabulary
from tiaoxu.model import layout
from tiaoxu.model.bundle import Bundle, bundled_model
from tiaoxu.network.weights import NETWORK
from tiaoxu.syntax.io import read_trees
from tiaoxu.syntax.parser import Parser
from tiaoxu.training.budget import Budget
from tiaoxu.training.checkpoints import checkpoint, fingerprint, share
from tiaoxu.training.data import alignment, english, sources, truecasing
from tiaoxu.training.data.corpus import CASED_FORMS, CASED_TEXT, load_corpus
from tiaoxu.training.data.known_words import NO_KNOWN_WORDS, KnownWords, known_words
from tiaoxu.training.data.parses import Parses, parse_corpus
from tiaoxu.training.data.weighting import file_weights
from tiaoxu.training.models.spelling import learn_spelling, listed_names
from tiaoxu.training.recipe import Recipe
from tiaoxu.training.rules import scoring, syntactic
from tiaoxu.training.rules.hiero import AlignedCorpus
from tiaoxu.training.rules.lexicon import Lexicon
from tiaoxu.training.rules.phrases import Phrases
from tiaoxu.training.rules.senses import learn_senses
from tiaoxu.util.arrays import Array
from tiaoxu.util.parallel import CORES
from tiaoxu.util.progress import bar
lazy from tiaoxu.training.models.networks.parser import train_parser
lazy from tiaoxu.training.network.course import train_network
lazy from tiaoxu.training.network.examples import Text

_SYNTACTIC_RULES = 1 << 21  # the most that one table is counted with


class Stages:
    """Each stage runs when it is first asked for, and gives the folder of what it made."""

    def __init__(self, recipe: Recipe, work: Path, text: Path, base: Bundle | None = None) -> None:
        """`text` is the corpus's folder. `base` is a model that is being adapted."""
        self.recipe = recipe
        self.base = base
        self.corpus = load_corpus(text)
        self.budget = Budget(recipe.gigabytes, len(self.corpus.source))
        self.source = Vocabulary.load(text / layout.SOURCE_WORDS)
        self.target = Vocabulary.load(text / layout.TARGET_WORDS)
        self._work = work
        self._text = text
        self.alignment = self.run("alignment", text.name, self._align)

    def run(self, name: str, inputs: object, make: Callable[[Path], None]) -> Path:
        """The folder that `make` fills, unless an earlier run filled it from the same `inputs`."""
        return checkpoint(self._work, name, inputs, make)

    def train(self, trainer: str) -> list[Path]:
        """Call the `trainer` that a feature or a decoder names. See `trainers`."""
        return list(pkgutil.resolve_name(trainer)(self))

    @cached_property
    def _known(self) -> KnownWords:
        if not self.base:
            return NO_KNOWN_WORDS
        table = self.base.table(scoring.TABLE)
        columns = self.base.manifest.main_decoder().columns
        return known_words(table, columns, self.target.words)

    def _align(self, folder: Path) -> None:
        with bar("Aligning"):
            words = self.source.words, self.target.words
            links = alignment.align(self.corpus, *words, folder, self._known)
            np.savez(folder / "links.npz", **links._asdict())

    @cached_property
    def word_lists(self) -> Path:
        """Both vocabularies, and the usual case of English words."""

        def write(folder: Path) -> None:
            for name in (layout.SOURCE_WORDS, layout.TARGET_WORDS):
                share(self._text / name, folder / name)
            casing = truecasing.learn(self.corpus, self.target, *self._cased(), self._base_forms())
            Vocabulary(casing).save(folder / layout.CASING)

        return self.run("word lists", self._text.name, write)

    def _cased(self) -> tuple[list[str], Array]:
        """The forms of English words, and the corpus's English in their numbers."""
        forms = Vocabulary.load(self._text / CASED_FORMS).words
        return forms, layout.map_array(self._text / CASED_TEXT)

    def _base_forms(self) -> dict[str, str]:
        """The usual form of each word that a base has."""
        forms = (*self.base.target.words, *self.base.casing()) if self.base else ()
        return {form.lower(): form for form in forms}

    def english_weights(self) -> Array:
        """How much each line of English counts, by how like the tuning text its source is."""
        ids = self.target.ids
        # As one sample: a language model matters most to the sets with long sentences.
        references = (line for pairs in sources.tuning_sets(self._text) for _, line in pairs)
        words = (word.lower() for line in references for word in english.tokenize(line)[0])
        samples = [np.array([ids[word] for word in words if word in ids])]
        lines = np.diff(self.corpus.english_sources())
        owners = np.repeat(np.arange(len(lines), dtype=np.int32), lines)
        by_word = np.repeat(owners, np.diff(self.corpus.target_starts))
        return np.asarray(file_weights(self.corpus.target, by_word, samples, len(lines))[owners])

    def _links(self) -> alignment.Links:
        with np.load(self.alignment / "links.npz") as saved:
            return alignment.Links(**saved)

    @cached_property
    def _indexed(self) -> tuple[AlignedCorpus, Lexicon]:
        words = self.source.words, self.target.words
        return scoring.index_corpus(self.corpus, self._links(), words, self._known)

    @property
    def phrases(self) -> Phrases:
        """The corpus with its links and phrase pairs, in memory."""
        return self._indexed[0].phrases

    @cached_property
    def rules(self) -> Path:
        """The hierarchical rule table."""

        def extract(folder: Path) -> None:
            with bar("Extracting rules", 1.2 * len(self.corpus.source)) as advance:
                table = scoring.extract_table(
                    self.corpus,
                    *self._indexed,
                    scratch=folder,
                    advance=advance,
                    capacity=self.budget.counting_table(scoring.CAPACITY, CORES),
                    limit=self.budget.rules,
                    large=scoring.LARGE_ADAPTATION if self.base else scoring.LARGE_CORPUS,
                )
                layout.save_table(folder / scoring.TABLE, table)

        return self.run("rules", (self.alignment.name, self.budget), extract)

    @cached_property
    def senses(self) -> Path:
        """What the check of a translation needs to know of words."""

        def learn(folder: Path) -> None:
            table = layout.map_table(self.rules / scoring.TABLE)
            words = self.source.words, self.target.words
            learn_senses(self.corpus, self._links(), words, table).save(folder / SENSES)

        return self.run("senses", self.rules.name, learn)

    @cached_property
    def spelling(self) -> Path:
        """The speller of foreign names, or nothing if the dictionaries have few."""

        def learn(folder: Path) -> None:
            listed = listed_names(self.corpus, self.source.words, *self._cased())
            learn_spelling(sorted(set(listed)), folder)

        return self.run("spelling", self._text.name, learn)

    @cached_property
    def network(self) -> Path:
        """The translation network: from scratch, or on from the base's."""
        recipe = self.recipe
        base = self.base.folder / NETWORK if self.base and self.base.manifest.network else None
        inputs = self.alignment.name, recipe.back_translate

        def train(folder: Path) -> None:
            train_network(
                Text(self.corpus, self.source.words, *self._cased()),
                self._links(),
                self.english_weights(),
                folder / NETWORK,
                seconds=60 * recipe.network_minutes,
                kept=self.run("network's progress", inputs, lambda _: None),
                base=base,
                back_translates=recipe.back_translate,
            )

        return self.run("network", (inputs, recipe.network_minutes), train)

    @cached_property
    def parser(self) -> Path:
        """The bundled parser, or one trained on the recipe's treebanks."""
        recipe = self.recipe

        def train(folder: Path) -> None:
            if not recipe.treebanks:
                share(bundled_model() / PARSER, folder / PARSER)
                return
            trees = [
                tree for path in recipe.treebanks for tree in read_trees(path, recipe.encoding)
            ]
            train_parser(trees, recipe.text, self.corpus.source, self.source.words, folder / PARSER)

        return self.run("parser", (self._text.name, [*map(fingerprint, recipe.treebanks)]), train)

    @cached_property
    def parsed(self) -> Path:
        """A tree for each of the corpus's clauses."""
        recipe = self.recipe

        def parse(folder: Path) -> None:
            own = (tree for path in recipe.trees for tree in read_trees(path, recipe.encoding))
            parser = Parser(self.parser / PARSER)
            with bar("Parsing", len(self.corpus.source)) as advance:
                parses = parse_corpus(self.corpus, self.source, parser, own, recipe.text, advance)
            np.savez(folder / "parses.npz", **parses._asdict())

        return self.run("parses", (self.parser.name, [*map(fingerprint, recipe.trees)]), parse)

    def parses(self) -> Parses:
        """What `parsed` holds."""
        with np.load(self.parsed / "parses.npz") as saved:
            return Parses(**saved)

    def syntactic_rules(self, tables: list[str]) -> Path:
        """Some of the tables in `RULE_KINDS`."""

        def extract(folder: Path) -> None:
            aligned, lexicon = self._indexed
            parses = self.parses()
            capacity = self.budget.counting_table(_SYNTACTIC_RULES, min(CORES, len(tables)))

            def one(name: str) -> None:
                kind = RULE_KINDS[name].fragment_kind
                table = syntactic.extract_rules(kind, aligned, parses, lexicon, capacity, advance)
                layout.save_table(folder / name, table)

            with (
                bar("Syntactic rules", len(tables)) as advance,
                ThreadPoolExecutor(CORES) as threads,
            ):
                list(threads.map(one, tables))

        inputs = self.alignment.name, self.parsed.name, tables, self.budget
        return self.run("syntactic rules", inputs, extract)
