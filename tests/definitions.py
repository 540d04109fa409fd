"""Each kind of syntactic fragment, and the places of a treelet's dependents, by brute force."""

import itertools
from typing import NamedTuple

from tiaoxu.syntax import fragments
from tiaoxu.syntax.forest import project
from tiaoxu.syntax.labels import LABELS, TAGS


class Fragment(NamedTuple):
    text: str  # as `/explain` writes it
    span: tuple[int, int]
    variables: list  # what each stands for


def _numbered(text):
    numbers = itertools.count(1)
    return "".join(f"X{next(numbers)}" if each == "X" else each for each in text)


class Definitions:
    """For one clause with no closing mark. No word or label has an X in it."""

    def __init__(self, words, tags, heads):
        self.words, self.heads = words[: len(heads)], heads.tolist()
        self.tags = [TAGS[tag] for tag in tags]
        (nodes, edges), self.subtrees = project(tags, heads)
        self.nodes = [(start, end, LABELS[label]) for start, end, label, _ in nodes.tolist()]
        self.children = {parent: (left, right) for parent, left, right, _ in edges.tolist()}

    def span(self, word):
        return self.nodes[self.subtrees[word]][:2]

    def label(self, word):
        return self.nodes[self.subtrees[word]][2]

    def tops(self, node):
        """The text and the leaves of each way to cut a subtree. A variable is its node."""
        start, _, label = self.nodes[node]
        yield f"X:{label}", [node]
        if node not in self.children:
            yield self.words[start], [None]
            return
        for (a, left), (b, right) in itertools.product(*map(self.tops, self.children[node])):
            yield f"{label}({a} {b})", left + right

    def trees(self, roots):
        """The fragments of one node, or of a sequence of them, with no limit."""
        span = self.nodes[roots[0]][0], self.nodes[roots[-1]][1]
        for tops in itertools.product(*map(self.tops, roots)):
            leaves = [leaf for _, own in tops for leaf in own]
            variables = [leaf for leaf in leaves if leaf is not None]
            if variables and len(leaves) > 1:
                yield (
                    Fragment(_numbered(" ".join(text for text, _ in tops)), span, variables),
                    leaves,
                )

    def sequences(self):
        for size in (2, 3):
            for roots in itertools.permutations(range(len(self.nodes)), size):
                if all(self.nodes[a][1] == self.nodes[b][0] for a, b in itertools.pairwise(roots)):
                    yield roots

    def family(self, head):
        return [word for word, above in enumerate(self.heads) if head in (word, above)]

    def families(self, head):
        """A head with all its dependents. A subtree goes by its marker, if it has one."""
        for general in itertools.product((False, True), repeat=3):
            written, variables = [], []
            for word in self.family(head):
                start, end = (word, word + 1) if word == head else self.span(word)
                kind = 0 if word == head else 1 if end - start > 1 else 2
                markers = {"PP": start, "LCP": end - 1, "DNP": end - 1, "CP": end - 1}
                named = markers.get(self.label(word), word) if kind == 1 else word
                name = self.tags[named] if general[kind] else self.words[named]
                if general[kind] or kind == 1:
                    name = f"X:{name}"
                    variables.append((start, end))
                written.append(("{}", "[{}]", "({})")[kind].format(name))
            if variables and len(written) > 1:
                yield Fragment(_numbered(" ".join(written)), self.span(head), variables)

    def treelets(self):
        """Each with its nodes. A variable is its node and its span."""
        for size in range(1, 5):
            for nodes in itertools.combinations(range(len(self.words)), size):
                roots = [word for word in nodes if self.heads[word] not in nodes]
                if len(roots) > 1:
                    continue
                for count in range(size == 1, 3):
                    for general in itertools.combinations(nodes, count):
                        yield self._treelet(nodes, roots[0], general), nodes

    def _treelet(self, nodes, root, general):
        written, variables = [], []
        for word in nodes:
            is_tip = word != root and all(self.heads[other] != word for other in nodes)
            name = self.words[word]
            if word in general:
                name = f"X:{self.label(word) if is_tip else self.tags[word]}"
                variables.append((word, self.span(word) if is_tip else (word, word + 1)))
            written.append(name if word == root else f"{name}→{nodes.index(self.heads[word]) + 1}")
        return Fragment(_numbered(" ".join(written)), self.span(root), variables)

    def is_cohesive(self, nodes):
        """Whether each subtree's nodes stand together in a row of them."""
        for word in range(len(self.words)):
            start, end = self.span(word)
            places = [place for place, node in enumerate(nodes) if start <= node < end]
            if places and places[-1] - places[0] >= len(places):
                return False
        return True

    def placements(self, own, dependents):
        """`own` is a rule's English: each item a gap, or something and the node that it translates.
        Yield it with the dependents at its ends and in its gaps, as `(None, dependent)`."""
        row = [fragments.GAP, *own, fragments.GAP]
        slots = [place for place, item in enumerate(row) if item == fragments.GAP]
        for order in itertools.permutations(dependents):
            for chosen in itertools.combinations_with_replacement(slots, len(order)):
                filled = []
                for place, item in enumerate(row):
                    here = [
                        (None, word) for word, at in zip(order, chosen, strict=True) if at == place
                    ]
                    filled += here if item == fragments.GAP else [item]
                if self.is_cohesive([node for _, node in filled if node is not None]):
                    yield filled


def swapped_odds(odds, filled):
    nodes = dict.fromkeys(node for _, node in filled if node is not None)
    return sum(odds[later, earlier] for earlier, later in itertools.combinations(nodes, 2))
