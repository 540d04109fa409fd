"""The translation that forced decoding looks for, as letters that words can spell."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tiaoxu.grammar.vocabulary import TARGET_RESERVED, Vocabulary

type Span = tuple[int, int]
type Ends = dict[int, set[int]]  # where something can end among the letters, by where it starts

_QUOTES = str.maketrans(dict.fromkeys('"“”‘’', "'"))
_PIECE = re.compile(r"[^\W_]+|\S")
_WORD = re.compile(r"\{\w+\}|%?\w+(?:['’.,-]\w+)*|\S")  # as a reader sees one: don't, 1,000, %s
_MOST_PIECES = 8  # in one word of the vocabulary, such as "u.s."
_SAME = {"'": ("'", "“", "”"), "a": ("a", "an"), "an": ("a", "an")}  # writing tells them apart


def letters_of(text: str) -> str:
    """A text without its case, its spaces and its kinds of quote."""
    return "".join(text.lower().translate(_QUOTES).split())


class Target:
    """The translation to find, less what writing decides: case, spaces and kinds of quote."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self._text = text
        self.letters = letters_of(text)
        self.cuts = {0}
        self.words: dict[int, Ends] = defaultdict(lambda: defaultdict(set))
        end = 0
        for chunk in text.split():
            starts = []
            for piece in _PIECE.findall(chunk):
                starts.append(end)
                end += len(letters_of(piece))
                self.cuts.add(end)
                for start in starts[-_MOST_PIECES:]:
                    for word in _SAME.get(self.letters[start:end], [self.letters[start:end]]):
                        if (number := vocabulary.ids.get(word, 0)) >= len(TARGET_RESERVED):
                            self.words[number][start].add(end)
        if "," in vocabulary.ids:
            self.words[vocabulary.ids[","]][0].add(0)  # a leading comma is not written

    def written_words(self) -> Iterator[tuple[str, Span]]:
        """Each word or mark as the user wrote it, with its stretch."""
        end = 0
        for word in _WORD.findall(self._text):
            start = end
            end += len(letters_of(word))
            yield word, (start, end)

    def find(self, literal: str) -> Ends:
        """Each stretch that spells a token's literal."""
        letters = letters_of(literal)
        starts = (cut for cut in self.cuts if self.letters.startswith(letters, cut))
        return {start: {start + len(letters)} for start in starts}
