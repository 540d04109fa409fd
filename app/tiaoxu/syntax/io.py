"""Trees as users bring them: one in a request, or a file of them."""

from collections.abc import Iterator
from pathlib import Path

from tiaoxu.errors import InputError, OptionError, OptionLimitError
from tiaoxu.syntax.conll import read_conll
from tiaoxu.syntax.penn import read_penn
from tiaoxu.syntax.trees import Tree
from tiaoxu.text.markup.events import MAX_DEPTH
from tiaoxu.util.files import read_lines

MAX_WORDS = 300


def read_tree(text: str, max_depth: int = MAX_DEPTH, first_line: int = 1) -> Tree:
    """One tree, in Penn brackets or CoNLL-U."""
    text = text.removeprefix("\ufeff")
    bracketed = text.lstrip().startswith("(")
    tree = read_penn(text, max_depth) if bracketed else read_conll(text, first_line)
    if len(tree.words) > MAX_WORDS:
        raise OptionLimitError("tree", f"it passes the limit of {MAX_WORDS} words")
    if max(tree.depths()) >= max_depth:
        raise OptionLimitError("tree", f"it passes the limit of {max_depth} levels")
    return tree


def _blocks(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """CoNLL-U ends at an empty line, and brackets where they are all closed."""
    lines: list[str] = []
    first = 1
    depth = 0
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not lines and (not line.strip() or line.lstrip().startswith(("#", "<"))):
            continue
        first = first if lines else number
        lines.append(line)
        depth += line.count("(") - line.count(")")
        if depth <= 0 if lines[0].lstrip().startswith("(") else not line.strip():
            yield first, "".join(lines)
            lines = []
            depth = 0
    if lines:
        yield first, "".join(lines)


def read_trees(path: Path, encoding: str) -> list[Tree]:
    """All the trees in a file, which may mix both forms."""
    trees = []
    for line, block in _blocks(path, encoding):
        try:
            trees.append(read_tree(block, first_line=line))
        except OptionError as error:
            raise InputError(f"{path}, the tree at line {line}: {error.reason}") from error
    if not trees:
        raise InputError(f"{path}: there is no tree in it")
    return trees
