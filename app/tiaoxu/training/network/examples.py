"""The corpus as the network's examples: pieces, carriers, links and capitals."""

import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sentencepiece import SentencePieceTrainer

from tiaoxu.grammar.runs import gather_runs
from tiaoxu.network import pieces
from tiaoxu.network.pieces import CARRIERS, FIRST_TEXT_PIECE, NOT_CARRIED, Pieces
from tiaoxu.text.english import is_content
from tiaoxu.text.tokens import CLASSES
from tiaoxu.training.data.alignment import Links
from tiaoxu.training.data.corpus import Corpus, Genre
from tiaoxu.training.data.english import UNPAIRED
from tiaoxu.training.data.truecasing import telling_tokens
from tiaoxu.training.network.batches import UNLABELLED, Examples, Side
from tiaoxu.training.rules.lexicon import linked_tokens
from tiaoxu.util.arrays import Array, offsets
from tiaoxu.util.kernels import allocating

_TERM_SHARE = 0.07  # of the pairs, in which a phrase is carried as a glossary term would be
_LONGEST_TERM = 5  # words
_DAMPING = 0.75  # of the files' weights, or small files would be learnt by heart


class Text(NamedTuple):
    """A corpus, with its English as it was written."""

    corpus: Corpus
    source_words: list[str]
    forms: list[str]
    english: Array  # places in `forms`, for each token of `corpus.target`


def learn_pieces(words: Sequence[str], tokens: Array, size: int, english: bool) -> Pieces:
    """Byte-pair encoding within words. Only English pieces mark where a word starts."""
    counts = np.bincount(tokens, minlength=len(words)).tolist()
    rows = [
        f"{word}\t{count}\n"
        for word, count in zip(words, counts, strict=True)
        if count and word not in CLASSES
    ]
    model = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "counts.tsv")
        table.write_text("".join(rows))
        SentencePieceTrainer.train(
            input=table,
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=0.99995 if english else 0.9995,  # each character takes a piece
            normalization_rule_name="identity",
            add_dummy_prefix=english,
            split_by_unicode_script=False,
            pad_id=pieces.PADDING,
            unk_id=pieces.UNKNOWN,
            eos_id=pieces.END,
            bos_id=-1,
            control_symbols=[f"<{piece}>" for piece in range(pieces.END + 1, FIRST_TEXT_PIECE)],
            minloglevel=2,
        )
    return Pieces(model.getvalue())


@allocating
def _find_terms(corpus: Corpus, links: Links, pairs: Array, content: Array, draws: Array) -> Array:
    """In each of `pairs`, try a random English phrase. Keep it if it has a word of substance at
    each end, and no link leaves it or its Chinese. A row has a pair and both ranges of tokens."""
    found = np.empty((len(pairs), 5), np.int64)
    count = 0
    for attempt, pair in enumerate(pairs):
        source, target = corpus.source_starts[pair], corpus.target_starts[pair]
        length = corpus.target_starts[pair + 1] - target
        first = int(draws[attempt, 0] * length)
        end = min(first + 1 + int(draws[attempt, 1] ** 2 * _LONGEST_TERM), length)
        sources = links.sources[links.starts[pair] : links.starts[pair + 1]]
        targets = links.targets[links.starts[pair] : links.starts[pair + 1]]
        inside = (targets >= first) & (targets < end)
        if not (inside.any() and content[target + first] and content[target + end - 1]):
            continue
        low, high = sources[inside].min(), sources[inside].max() + 1
        closed = (((sources >= low) & (sources < high)) == inside).all()
        plain = (corpus.partners[source + low : source + high] == UNPAIRED).all()
        if closed and plain and high - low <= _LONGEST_TERM:
            found[count] = pair, source + low, source + high, target + first, target + end
            count += 1
    return found[:count]


def _number_carried(carried: Array, starts: Array, random: np.random.Generator) -> Array:
    """Give the flagged tokens of each sentence consecutive carriers. The first is drawn at random,
    so that all carriers are learnt equally well."""
    before = offsets(carried, np.int64)
    lengths = np.diff(starts)
    ranks = before[:-1] - np.repeat(before[starts[:-1]], lengths)
    shifted = ranks + np.repeat(random.integers(len(CARRIERS), size=len(lengths)), lengths)
    numbers = CARRIERS.start + shifted % len(CARRIERS)
    return np.where(carried & (ranks < len(CARRIERS)), numbers, NOT_CARRIED).astype(np.int8)


def _cut(
    spellings: Sequence[Sequence[int]], tokens: Array, carriers: Array, starts: Array
) -> tuple[Side, Array]:
    """Tokens as pieces, and the piece where each token starts."""
    first = offsets([len(each) for each in spellings], np.int64)
    flat = np.array([piece for each in spellings for piece in each], np.int16)
    lengths = np.diff(first)[tokens]
    token_starts = offsets(lengths, np.int64)
    side = Side(gather_runs(flat, first, tokens), carriers.repeat(lengths), token_starts[starts])
    return side, token_starts


def _capitals(text: Text) -> Array:
    """For each English token, unless its line or its place says nothing of its case."""
    ordinary, opens = telling_tokens(text.forms, text.english, text.corpus)
    capital = np.array([form[0].isupper() for form in text.forms], np.int8)[text.english]
    return np.where(ordinary & ~opens, capital, UNLABELLED).astype(np.int8)


def _spellings(text: Text, target: Pieces) -> list[Sequence[int]]:
    return [target.of_word(form.lower()) for form in text.forms]


def parallel_examples(text: Text, links: Links, source: Pieces, target: Pieces) -> Examples:
    """The corpus's pairs."""
    corpus = text.corpus
    random = np.random.default_rng(0)
    starts = corpus.target_starts[: corpus.pairs + 1]
    english = np.array(text.english[: starts[-1]])
    capitals = _capitals(text)[: len(english)]

    content = np.array([is_content(form.lower()) for form in text.forms])[english]
    # About a third of the attempts find a phrase.
    tried = (corpus.genres == Genre.PROSE) & (random.random(corpus.pairs) < 3 * _TERM_SHARE)
    draws = random.random((tried.sum(), 2))
    terms = _find_terms(corpus, links, np.flatnonzero(tried), content, draws)

    paired = corpus.partners != UNPAIRED
    carried = paired.copy()
    carried[terms[:, 1]] = True
    source_carriers = _number_carried(carried, corpus.source_starts, random)
    carriers = np.zeros(len(english), np.int8)
    partners = np.repeat(starts[:-1], np.diff(corpus.source_starts)) + corpus.partners
    carriers[partners[paired]] = source_carriers[paired]
    spellings = [*_spellings(text, target), [pieces.TERM], []]
    for _, low, high, first, end in terms.tolist():
        source_carriers[low:high] = carriers[first] = source_carriers[low]
        english[first:end] = len(spellings) - 1
        english[first] = len(spellings) - 2

    source_spellings = list(map(source.of_word, text.source_words))
    chinese, firsts = _cut(source_spellings, corpus.source, source_carriers, corpus.source_starts)
    side, token_starts = _cut(spellings, english, carriers, starts)
    # A word with several links gets one of them at random.
    sources, targets = linked_tokens(corpus, links)
    places = firsts[sources] - np.repeat(chinese.starts[:-1], np.diff(links.starts)) + 1
    order = random.permutation(len(targets))
    linked = np.zeros(len(english), np.int8)
    linked[targets[order]] = places[order].clip(max=pieces.LONGEST)
    lengths = np.diff(token_starts)
    return Examples(
        source=chinese,
        target=side,
        links=linked.repeat(lengths),
        capitals=capitals.repeat(lengths),
        openers=np.where(corpus.genres == Genre.ENTRY, pieces.ENTRY, pieces.TEXT).astype(np.int8),
        weights=np.asarray(corpus.weights**_DAMPING, np.float32),
    )


def english_examples(text: Text, weights: Array, target: Pieces) -> Examples:
    """The monolingual lines, with no source yet. `weights` has one for each line of English."""
    corpus = text.corpus
    first = corpus.target_starts[corpus.pairs]
    starts = corpus.target_starts[corpus.pairs :] - first
    english = text.english[first:]
    carried = np.array([form in CLASSES for form in text.forms])[english]
    carriers = _number_carried(carried, starts, np.random.default_rng(0))
    side, token_starts = _cut(_spellings(text, target), english, carriers, starts)
    return Examples(
        source=Side(side.pieces[:0], side.carriers[:0], np.zeros_like(starts)),
        target=side,
        links=np.full(len(side.pieces), UNLABELLED, np.int8),
        capitals=_capitals(text)[first:].repeat(np.diff(token_starts)),
        openers=np.full(len(starts) - 1, pieces.SYNTHETIC, np.int8),
        weights=np.asarray(weights[corpus.pairs :] ** _DAMPING, np.float32),
    )
