"""The kinds of fragment that training can cut."""

import numpy as np

from tiaoxu.syntax.extraction.dependencies import cut_partial_families
from tiaoxu.syntax.extraction.treelets import cut_treelets
from tiaoxu.syntax.extraction.trees import cut_trees
from tiaoxu.syntax.parsed import Parsed
from tiaoxu.util.arrays import Array
from tiaoxu.util.kernels import allocating

TREES, FAMILIES, TREELETS = range(3)


@allocating
def extract_fragments(kind: int, clause: Parsed, usable: Array, fragments: Array) -> Array:
    """The fragments of one kind, in `fragments` if that is long enough. Any that needs a span which
    is not `usable[start, end]` may be left out."""
    while True:
        if kind == TREES:
            count = cut_trees(clause, fragments, usable)
        elif kind == TREELETS:
            count = cut_treelets(clause, fragments)
        else:
            count = cut_partial_families(clause, fragments, False)
        if count < len(fragments):
            return fragments[:count]
        fragments = np.empty(count + 1, fragments.dtype)
