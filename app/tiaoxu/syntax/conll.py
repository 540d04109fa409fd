"""Trees in CoNLL-U."""

from tiaoxu.errors import OptionError
from tiaoxu.syntax.labels import TAGS, UNIVERSAL, treebank_tag, universal_tag
from tiaoxu.syntax.trees import ROOT, Tree

_COLUMNS = 10


def _tag(cells: list[str], after_head: bool) -> int | None:
    _, word, _, universal, own, _, _, relation, *_ = cells
    named = treebank_tag(own)
    if named is not None and universal in ("_", UNIVERSAL[named]):
        return named
    found = universal_tag(universal, word, relation, after_head)
    return treebank_tag(universal) if found is None else found


def read_conll(text: str, first_line: int = 1) -> Tree:
    """One sentence. Comments, multi-word tokens and empty nodes are passed over."""
    words = list[str]()
    tags = []
    heads = []
    relations = []
    lines = []
    for number, line in enumerate(text.split("\n"), first_line):
        cells = [cell.strip() for cell in line.strip().split("\t" if "\t" in line else None)]
        if not line.strip() or cells[0].startswith("#") or not set(cells[0]).isdisjoint("-."):
            continue
        if len(cells) != _COLUMNS:
            raise OptionError("tree", f"line {number} has {len(cells)} columns, not {_COLUMNS}")
        if cells[0] != str(len(words) + 1) or not cells[1]:
            raise OptionError("tree", f"line {number} should be word {len(words) + 1}")
        if not cells[6].isdecimal() or len(cells[6]) > 9:
            raise OptionError("tree", f"line {number}: the head must be a word's number, or 0")
        head = int(cells[6]) - 1
        if (tag := _tag(cells, ROOT < head < len(words))) is None:
            named = cells[4] if cells[3] == "_" else cells[3]
            raise OptionError("tree", f"line {number}: unknown part of speech {named[:20]!r}")
        words.append(cells[1])
        tags.append(tag)
        heads.append(head)
        relations.append(cells[7])
        lines.append(number)
    for head, number in zip(heads, lines, strict=True):
        if head >= len(words):
            raise OptionError("tree", f"line {number}: there is no word {head + 1} to be the head")
    if heads.count(ROOT) != 1:
        raise OptionError(
            "tree", f"{heads.count(ROOT)} words from line {first_line} on have head 0; one must"
        )
    tree = Tree(words, tags, heads, relations)
    if -1 in (depths := tree.depths()):
        raise OptionError("tree", f"line {lines[depths.index(-1)]}: its heads lead into a cycle")
    return tree


def write_conll(tree: Tree) -> str:
    """One sentence, with no empty line after it."""
    rows = (
        (number, " ".join(word.split()), "_", UNIVERSAL[tag], TAGS[tag], "_", head + 1, relation)
        for number, (word, tag, head, relation) in enumerate(zip(*tree, strict=True), 1)
    )
    return "".join("\t".join([*map(str, row), "_", "_"]) + "\n" for row in rows)
