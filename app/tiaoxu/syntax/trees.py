"""A dependency tree, and how someone else's is brought to our tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from tiaoxu.errors import OptionError
from tiaoxu.syntax.labels import token_tag
from tiaoxu.text.folding import fold
from tiaoxu.text.tokens import Token

ROOT = -1


class Tree(NamedTuple):
    """Each word's tag, its head's place or `ROOT`, and its relation to that head."""

    words: Sequence[str]
    tags: Sequence[int]
    heads: Sequence[int]
    relations: Sequence[str]

    def depths(self) -> list[int]:
        """Each word's distance from the root; -1 for a word that does not lead to it."""
        dependents: list[list[int]] = [[] for _ in range(len(self.heads) + 1)]
        for word, head in enumerate(self.heads):
            dependents[head].append(word)
        depths = [-1] * len(self.heads)
        level = dependents[ROOT]
        depth = 0
        while level:
            for word in level:
                depths[word] = depth
            level = [each for word in level for each in dependents[word]]
            depth += 1
        return depths

    def projective(self) -> Tree:
        """Lift each arc that passes over a word from outside its head's subtree."""
        heads = list(self.heads)
        depths = self.depths()

        def below(word: int, head: int) -> bool:
            while depths[word] > depths[head]:
                word = heads[word]
            return word == head

        def crosses(word: int, head: int) -> bool:
            return not all(below(each, head) for each in range(*sorted((word, head))))

        while crossing := [w for w, head in enumerate(heads) if head != ROOT and crosses(w, head)]:
            for word in sorted(crossing, key=lambda word: abs(word - heads[word])):
                while crosses(word, heads[word]):
                    heads[word] = heads[heads[word]]
        return self._replace(heads=heads)

    def part(self, start: int, end: int) -> Tree:
        """The tree of some words alone: all whose heads lie outside hang on the highest."""
        depths = self.depths()
        outside = [word for word in range(start, end) if not start <= self.heads[word] < end]
        top = max(outside, key=lambda word: (word in self.heads[start:end], -depths[word]))
        heads = [(h if start <= h < end else top) - start for h in self.heads[start:end]]
        relations = list(self.relations[start:end])
        heads[top - start] = ROOT
        relations[top - start] = "root"
        return Tree(self.words[start:end], self.tags[start:end], heads, relations).projective()


def _letters(tree: Tree, text: str) -> tuple[list[int], list[int]]:
    """The offset of each character of the text but spaces, and where among them each word ends."""
    offsets = [place for place, letter in enumerate(text) if not letter.isspace()]
    written = fold("".join(text.split()))
    words = ["".join(word.split()) for word in tree.words]
    ends = list(accumulate(map(len, words)))
    spelt = fold("".join(words))
    for number, (word, end) in enumerate(zip(words, ends, strict=True), 1):
        if (found := written[end - len(word) : end]) != spelt[end - len(word) : end]:
            raise OptionError(
                "tree", f"word {number} is {word[:20]!r}, where the text has {found[:20]!r}"
            )
    if len(spelt) < len(written):
        raise OptionError("tree", f"it ends before the text's {written[len(spelt) :][:20]!r}")
    return offsets, ends


def over_tokens(tree: Tree, text: str, tokens: Sequence[Token], first: int = 0) -> Tree:
    """A projective tree over the tokens of `text`, which starts at their offset `first`.

    A token of several words takes the place of the highest. A word's last token heads its others.
    """
    offsets, ends = _letters(tree, text)
    depths = tree.depths()
    highest = []
    carriers = [-1] * len(ends)
    for place, token in enumerate(tokens):
        start, end = (bisect_left(offsets, offset - first) for offset in (token.start, token.end))
        first_word = min(bisect_right(ends, start), len(ends) - 1)
        words = range(first_word, max(bisect_left(ends, end), first_word) + 1)
        highest.append(min(reversed(words), key=depths.__getitem__))
        carriers[words.start : words.stop] = [place] * len(words)
    heads = []
    relations = []
    for place, word in enumerate(highest):
        relations.append(tree.relations[word] if carriers[word] == place else "compound")
        while word != ROOT and carriers[word] in (place, -1):  # no token may hold a word
            word = tree.heads[word]
        heads.append(ROOT if word == ROOT else carriers[word])
    top = heads.index(ROOT)
    heads = [top if head == ROOT and place > top else head for place, head in enumerate(heads)]
    spelt = [token.word for token in tokens]
    tags = [token_tag(each, tree.tags[word]) for each, word in zip(spelt, highest, strict=True)]
    return Tree(spelt, tags, heads, relations).projective()


def join_trees(trees: Sequence[Tree]) -> Tree:
    """A sentence's tree from those of its clauses, whose roots all hang on the first."""
    words = list[str]()
    tags = list[int]()
    heads = list[int]()
    relations = list[str]()
    for tree in trees:
        first = len(words)
        top = heads.index(ROOT) if heads else ROOT
        for head, relation in zip(tree.heads, tree.relations, strict=True):
            heads.append(top if head == ROOT else first + head)
            relations.append("parataxis" if first and head == ROOT else relation)
        words += tree.words
        tags += tree.tags
    return Tree(words, tags, heads, relations)
