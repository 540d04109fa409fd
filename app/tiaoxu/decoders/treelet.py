"""Treelets with gaps (Xiong, Liu and Lin 2007)."""

from collections.abc import Sequence
from typing import override

from tiaoxu.decoders.attaching import AttachingDecoder
from tiaoxu.decoders.dependency import DependencyToString
from tiaoxu.syntax.extraction.short_treelets import cut_short_treelets
from tiaoxu.syntax.extraction.treelets import cut_treelets
from tiaoxu.syntax.fragments import SHORT_PARENT_BITS, treelet_text
from tiaoxu.syntax.parsed import Parsed
from tiaoxu.util.arrays import Array


class Treelets(AttachingDecoder):
    """As published: any connected words of the dependency tree."""

    @override
    def cut(self, clause: Parsed, fragments: Array) -> int:
        return cut_treelets(clause, fragments)

    @override
    def fragment_text(self, path: Sequence[int], words: Sequence[str]) -> str:
        return treelet_text(path, words)


class ShortTreelets(DependencyToString):
    """Two or three words, with no attachment model. Models of formats 2 to 5 have these."""

    @override
    def cut(self, clause: Parsed, fragments: Array) -> int:
        return cut_short_treelets(clause, fragments)

    @override
    def fragment_text(self, path: Sequence[int], words: Sequence[str]) -> str:
        return treelet_text(path, words, SHORT_PARENT_BITS)
