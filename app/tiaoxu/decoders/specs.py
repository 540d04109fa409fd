"""Every decoder, and all that the rest of the program knows of it. To add one, add a row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tiaoxu.decoders.base import Decoder
from tiaoxu.decoders.btg import Btg
from tiaoxu.decoders.dependency import (
    AttachedDependencies,
    DependencyToString,
    LabelledDependencies,
)
from tiaoxu.decoders.hiero import MAX_SPAN, Hiero
from tiaoxu.decoders.joint import Joint
from tiaoxu.decoders.tree import ForestToString, TreeToString
from tiaoxu.decoders.treelet import ShortTreelets, Treelets
from tiaoxu.model.manifest import NO_REORDERING, DecoderSettings, SystemName, Weights
from tiaoxu.syntax.extraction.kinds import FAMILIES, TREELETS, TREES
from tiaoxu.text.boundaries import LONGEST_CLAUSE


class RuleKind(NamedTuple):
    """A table of syntactic rules, as training makes it."""

    table: str
    fragment_kind: int  # what `extract_fragments` cuts from each parse
    share: float  # of the size that is left when a model is packed


@dataclass(frozen=True, kw_only=True)
class DecoderSpec:
    """A decoder's class, and what a newly trained model's manifest says of it."""

    decoder: type[Decoder]
    # If it has several forms: each by its name in a manifest, the oldest first.
    variants: Mapping[str, type[Decoder]] = frozendict()
    # Its reordering models, the default first, each with the starting weights that it adds.
    reorderings: Mapping[str, Weights]
    rules: RuleKind | None = None
    joins_blocks: bool = False  # its classifiers judge two neighbouring blocks, not a table's rule
    max_span: int = 5
    threshold: float = 0.0
    beam: int | None = None

    def class_for(self, settings: DecoderSettings) -> type[Decoder]:
        """A syntax-based decoder whose manifest names no rules is left with its phrases."""
        if self.rules and not settings.rules:
            return Decoder
        oldest = next(iter(self.variants.values()), self.decoder)
        return self.variants[settings.variant] if settings.variant else oldest

    @property
    def variant(self) -> str | None:
        """The name of the one that a new model has."""
        return next((name for name, each in self.variants.items() if each is self.decoder), None)


_TREE_RULES = RuleKind("tree", TREES, 0.071)
_DEPENDENCY_RULES = RuleKind("dependency", FAMILIES, 0.045)
_TREELET_RULES = RuleKind("treelet", TREELETS, 0.037)

_ORDERS = {
    "variables": 0.08,
    "swaps": 0.3,
    "order_of_one": 0.05,
    "order_of_two": 0.14,
    "two_variables": 0.15,
}
_CLASSIFIED = _ORDERS | {"cohesion": 0.12}
_BLOCKS = {"straight": -0.06, "inverted": 0.05, "order_of_two": 0.1}
_RULES = {
    "syntax_target_given_source": 0.13,
    "syntax_source_given_target": 0.02,
    "syntax_coherence": 0.06,
    "syntax_swaps": 0.18,
    "syntax_wordless": 0.0,
    "syntax_rules": -0.05,
}
_SYNTACTIC = {NO_REORDERING: {"parse": 0.025} | _RULES}
_ATTACHED = {NO_REORDERING: _RULES | {"attachment": 0.2, "syntax_coherence": 0.0}}

DECODERS = {
    "hiero": DecoderSpec(
        decoder=Hiero,
        reorderings={
            "neural": _CLASSIFIED,
            "autoencoder": _ORDERS | {"variables": -0.02},
            "maxent": _CLASSIFIED,
            NO_REORDERING: {},
        },
        max_span=MAX_SPAN,
    ),
    "btg": DecoderSpec(
        decoder=Btg,
        reorderings={
            "maxent": _BLOCKS | {"cohesion": 0.05},
            "constant": _BLOCKS,
            NO_REORDERING: {},
        },
        joins_blocks=True,
        max_span=LONGEST_CLAUSE,
    ),
    "tree": DecoderSpec(decoder=TreeToString, reorderings=_SYNTACTIC, rules=_TREE_RULES, beam=70),
    "forest": DecoderSpec(
        decoder=ForestToString, reorderings=_SYNTACTIC, rules=_TREE_RULES, threshold=10.0
    ),
    "joint": DecoderSpec(
        decoder=Joint, reorderings=_SYNTACTIC, rules=_TREE_RULES, threshold=3.0, max_span=16
    ),
    "dependency": DecoderSpec(
        decoder=AttachedDependencies,
        variants=frozendict(
            labelled=LabelledDependencies,
            published=DependencyToString,
            attached=AttachedDependencies,
        ),
        reorderings=_ATTACHED,
        rules=_DEPENDENCY_RULES,
        beam=120,
    ),
    "treelet": DecoderSpec(
        decoder=Treelets,
        variants=frozendict(short=ShortTreelets, published=Treelets),
        reorderings=_ATTACHED,
        rules=_TREELET_RULES,
    ),
}
SYSTEMS = tuple(
    SystemName(decoder, reordering)
    for decoder, spec in DECODERS.items()
    for reordering in spec.reorderings
)
RULE_KINDS = {spec.rules.table: spec.rules for spec in DECODERS.values() if spec.rules}
