"""Trees in Penn brackets. One that is read becomes dependencies, by rules that find each head."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tiaoxu.errors import OptionError, OptionLimitError
from tiaoxu.syntax.labels import LABELS, PROJECTS, TAGS, treebank_tag, universal_tag
from tiaoxu.syntax.trees import ROOT, Tree

type Bracket = tuple[int, int, int]  # start, end, label

_PIECE = re.compile(r"[()]|[^\s()]+")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_VERBAL = "VP VV VE VA VCD VRD VSB VCP VNV VPT VERB ADJ IP CP VC"
_NOMINAL = "NP NN NR NT PN TP SFX FW NOUN PROPN PRON"
# For each phrase label, the children that may head it, and whether the last of them does.
_HEADED_BY = {
    **dict.fromkeys("ROOT TOP S IP CP VP VCD VRD VCP VNV VPT".split(), (_VERBAL, False)),
    **dict.fromkeys("NP TP FRAG UCP PRN LST INC FLR DFL INTJ".split(), (_NOMINAL, True)),
    **dict.fromkeys("PP LCP DNP DVP".split(), (f"{_NOMINAL} {_VERBAL} LCP QP ADJP PP", True)),
    **dict.fromkeys("ADJP ADVP CLP VSB AUX PRT P LC DE CC PU SEQ".split(), ("", True)),
    "QP": ("QP CD OD NUM", True),
    "DP": ("DP DT DET", False),
}
# The tag of a word that has only its phrase's label over it.
_BARE_PHRASES = {"NP": "NN", "PP": "P", "ADVP": "AD", "ADJP": "VA"}
_FUNCTIONAL = frozenset(map(LABELS.index, "PU DE LC P CC PRT".split()))
_MODAL = TAGS.index("MD")


class _Phrase(NamedTuple):
    label: str
    head: int


def _plain(label: str) -> str:
    """Without function tags and indices, as in `NP-SBJ-1`. A `WHNP` is an `NP` that asks."""
    return label if label.startswith("-") else re.split("[-=]", label)[0].removeprefix("WH")


class _Reader:
    def __init__(self) -> None:
        self.words: list[str] = []
        self.tags: list[int] = []
        self.heads: list[int] = []

    def word(self, label: str, text: str, offset: int) -> _Phrase:
        for escape, mark in _ESCAPES.items():
            text = text.replace(escape, mark)
        tag = treebank_tag(_BARE_PHRASES.get(label, label))
        if tag is None and (tag := universal_tag(label, text, "", after_head=False)) is None:
            raise OptionError("tree", f"unknown part of speech {label[:20]!r} at offset {offset}")
        self.words.append(text)
        self.tags.append(tag)
        self.heads.append(ROOT)
        return _Phrase(label, len(self.words) - 1)

    def phrase(self, label: str, children: list[_Phrase], offset: int) -> _Phrase:
        if label not in _HEADED_BY:
            raise OptionError("tree", f"unknown phrase label {label[:20]!r} at offset {offset}")
        wanted, last = _HEADED_BY[label]
        full = [each for each in children if PROJECTS[self.tags[each.head]] not in _FUNCTIONAL]
        fit = [each for each in full if each.label in wanted.split()] or full or children
        head = fit[-1 if last else 0]
        following = [each for each in full if each.head > head.head]
        if following and head.label == "VC":
            head = following[0]  # the predicate heads its copula
        elif following and head.label == "VV" and following[0].label == "VP":
            self.tags[head.head] = _MODAL
            head = following[0]
        for child in children:
            if child is not head:
                self.heads[child.head] = head.head
        return _Phrase(label, head.head)


def read_penn(text: str, max_depth: int) -> Tree:
    """The dependencies of one bracketed tree."""
    reader = _Reader()
    outermost = list[_Phrase]()
    opened: list[tuple[int, list[str], list[_Phrase]]] = []
    for piece in _PIECE.finditer(text):
        if piece[0] == "(" and not outermost:
            if len(opened) == max_depth:
                raise OptionLimitError(
                    "tree", f"it passes the limit of {max_depth} nested brackets"
                )
            opened.append((piece.start(), [], []))
        elif not opened:
            raise OptionError("tree", f"{piece[0][:20]!r} at offset {piece.start()} is outside it")
        elif piece[0] != ")":
            opened[-1][1].append(piece[0])
        else:
            offset, atoms, children = opened.pop()
            siblings = opened[-1][2] if opened else outermost
            label = _plain([*atoms, "ROOT"][0])
            if len(atoms) > (1 if children else 2):
                raise OptionError(
                    "tree", f"each word needs a bracket and a tag, at offset {offset}"
                )
            if children:
                siblings.append(reader.phrase(label, children, offset))
            elif len(atoms) == 2 and label != "-NONE-":
                siblings.append(reader.word(label, atoms[1], offset))
    if opened:
        raise OptionError("tree", f"the bracket at offset {opened[-1][0]} is never closed")
    if not outermost:
        raise OptionError("tree", "it has no words")
    relations = ["root" if head == ROOT else "dep" for head in reader.heads]
    return Tree(reader.words, reader.tags, reader.heads, relations)


def write_penn(words: Sequence[str], tags: Sequence[str], brackets: Iterable[Bracket]) -> str:
    """The words under their tags, inside brackets that do not cross."""
    written = []
    for word, tag in zip(words, tags, strict=True):
        word = "".join(word.split()).replace("(", "-LRB-").replace(")", "-RRB-")
        written.append(f"({tag} {word})")
    for start, end, label in sorted(set(brackets), key=lambda each: (each[1] - each[0], each[2])):
        if end - start > 1:
            written[start] = f"({LABELS[label]} {written[start]}"
            written[end - 1] += ")"
    return " ".join(written)
