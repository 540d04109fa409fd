"""Treelets with gaps (Xiong, Liu and Lin 2007): other fragments, matched like dependency rules."""

from collections.abc import Sequence
from typing import override

from tiaoxu.decoders.dependency import DependencyToString
from tiaoxu.syntax.fragment_extraction import TREELETS
from tiaoxu.syntax.fragments import treelet_text


class Treelets(DependencyToString):
    """Its fragments are connected words of the dependency tree."""

    fragment_kind = TREELETS

    @override
    def fragment_text(self, path: Sequence[int], words: Sequence[str]) -> str:
        return treelet_text(path, words)
