"""Parts of speech, phrase labels, and how a head's dependents project to binary constituents.

Trees follow Universal Dependencies, where 的, prepositions and the copula are dependents. Such a
*marker* is attached after the plain dependents, and names the phrase that it completes.
"""

import numpy as np

from tiaoxu.text import tokens
from tiaoxu.util.arrays import frozen
from tiaoxu.util.kernels import inlined

# A stored table holds these by number, so their order is part of the model format.
LABELS = "NP TP QP DP VP ADJP ADVP AUX PRT P LC DE CC PU PP LCP DNP CP SEQ".split()
NP, VP, ADJP, PP, LCP, DNP, CP, SEQUENCE = map(LABELS.index, "NP VP ADJP PP LCP DNP CP SEQ".split())

# Each tag, mostly as the Chinese Treebank names it: its universal tag, and the label it projects.
_TAGS = {
    "NN": ("NOUN", "NP"),
    "NR": ("PROPN", "NP"),
    "PN": ("PRON", "NP"),
    "SFX": ("PART", "NP"),  # a suffix that heads a noun
    "FW": ("X", "NP"),
    "NT": ("NOUN", "TP"),
    "CD": ("NUM", "QP"),
    "M": ("NOUN", "QP"),
    "DT": ("DET", "DP"),
    "VV": ("VERB", "VP"),
    "VC": ("AUX", "VP"),
    "VA": ("ADJ", "ADJP"),
    "AD": ("ADV", "ADVP"),
    "CS": ("SCONJ", "ADVP"),
    "MD": ("AUX", "AUX"),
    "SB": ("AUX", "AUX"),
    "AS": ("AUX", "PRT"),
    "SP": ("PART", "PRT"),
    "P": ("ADP", "P"),
    "LC": ("ADP", "LC"),
    "DEG": ("PART", "DE"),
    "DEC": ("SCONJ", "DE"),
    "CC": ("CCONJ", "CC"),
    "PU": ("PUNCT", "PU"),
    "PS": ("PUNCT", "PU"),  # a mark that ends a clause
}
TAGS = list(_TAGS)
UNIVERSAL = [universal for universal, _ in _TAGS.values()]
PROJECTS = frozen([LABELS.index(label) for _, label in _TAGS.values()], np.int32)
_P, _LC, _DEG, _DEC, _VC, _SP, STOP = map(TAGS.index, "P LC DEG DEC VC SP PS".split())
UNATTACHABLE = -1

_FROM_UNIVERSAL = {universal: tag for tag, (universal, _) in reversed(_TAGS.items())} | {
    "AUX": "MD",
    "SYM": "FW",
    "INTJ": "SP",
}
_FROM_TREEBANK = {
    **{tag: tag for tag in TAGS},
    "VE": "VV",
    "JJ": "VA",
    **dict.fromkeys(("IJ", "ON", "ETC", "EM"), "SP"),
    **dict.fromkeys(("URL", "X", "NOI", "IC"), "FW"),
    "OD": "CD",
    "BA": "P",
    "LB": "P",
    "MSP": "MD",
    "DER": "AS",
    "DEV": "DEG",
}
_STOPS = frozenset(",;:。!?")
_TIMES = frozenset({tokens.YEAR, tokens.DECADE, tokens.MONTH, tokens.DATE, tokens.TIME})


def treebank_tag(name: str) -> int | None:
    """The tag for one of ours or of the Chinese Treebank's."""
    return TAGS.index(_FROM_TREEBANK[name]) if name in _FROM_TREEBANK else None


def universal_tag(name: str, word: str, relation: str, after_head: bool) -> int | None:
    """The tag for a universal one, which the word and its place make finer."""
    if name not in _FROM_UNIVERSAL:
        return None
    tag = _FROM_UNIVERSAL[name]
    if name in ("PART", "SCONJ") and relation.startswith("discourse"):
        tag = "SP"
    elif name in ("PART", "SCONJ") and word in ("的", "之", "地"):
        tag = "DEC" if relation.startswith("mark") else "DEG"
    elif name == "ADP":
        tag = "LC" if after_head else "P"
    elif name == "NOUN":
        tag = "M" if relation == "clf" else "NT" if relation.endswith("tmod") else tag
    elif name == "AUX":
        tag = {"cop": "VC", "aux:pass": "SB"}.get(relation, "AS" if after_head else tag)
    return TAGS.index(tag)


def token_tag(word: str, tag: int) -> int:
    """A token's tag, where what it is says more than the tree does."""
    if word in tokens.NUMBER_CLASSES:
        return TAGS.index("NT" if word in _TIMES else "CD")
    return STOP if word in _STOPS else tag


@inlined
def priority(tag: int, on_left: bool) -> int:
    """Lower is attached sooner. Even numbers are on the right, and odd ones on the left."""
    if on_left:
        return 3 if tag == _P else 5 if tag == _VC else 1
    if tag == _LC:
        return 2
    return 4 if tag == _DEG or tag == _DEC else 6 if tag == _SP or tag == STOP else 0  # noqa: SIM109


@inlined
def level_after(level: int, tag: int, on_left: bool) -> int:
    """The highest priority attached once this dependent is. One that should have come before the
    latest on the other side is `UNATTACHABLE`, so each tree has one binarisation."""
    wanted = priority(tag, on_left)
    return UNATTACHABLE if wanted < level and (level & 1) != on_left else max(level, wanted)


@inlined
def label_after(label: int, tag: int, on_left: bool) -> int:
    """A phrase's label once a dependent is attached."""
    wanted = priority(tag, on_left)
    if wanted == 4:
        return CP if label == VP or label == ADJP else DNP  # noqa: SIM109
    return LCP if wanted == 2 else PP if wanted == 3 else VP if wanted == 5 else label
