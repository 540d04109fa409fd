"""What `tiaoxu train` is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tiaoxu.errors import InputError
from tiaoxu.files import DEFAULT_ENCODING
from tiaoxu.manifest import DECODERS, TextSettings

Choice = tuple[str, str]  # a decoder and a reordering model
EVERYTHING = tuple((decoder, name) for decoder, names in DECODERS.items() for name in names)


@dataclass(frozen=True)
class Recipe:
    corpora: Sequence[Path]
    dev: Sequence[Path] = ()
    mono: Sequence[Path] = ()
    encoding: str = DEFAULT_ENCODING
    megabytes: float | None = None  # prune and pack the model to this size
    text: TextSettings = field(default_factory=TextSettings)
    choices: Sequence[Choice] = EVERYTHING
    treebanks: Sequence[Path] = ()  # to train a parser on, in place of the bundled one
    trees: Sequence[Path] = ()  # of the corpus's own Chinese
    lbfgs: bool = False
    base: Path | None = None  # a model to add the corpus to
    gigabytes: float = 8.0  # of memory


def select(
    decoders: Sequence[str], reorderings: Sequence[str], available: Sequence[Choice] = EVERYTHING
) -> list[Choice]:
    """The choices that two lists name; an empty list names all. The first is the default."""
    for option, names, known in (
        ("--decoders", decoders, dict(available)),
        ("--reordering", reorderings, {name: None for _, name in available}),
    ):
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"{option}: there is {', '.join(known)}, not {unknown[0][:20]!r}")
    chosen = []
    for decoder in dict.fromkeys(decoders or dict(available)):
        own = [name for each, name in available if each == decoder]
        wanted = [name for name in dict.fromkeys(reorderings or own) if name in own]
        if decoders and not wanted and own != ["none"]:
            raise InputError(f"--reordering: {decoder} takes {', '.join(own)}")
        chosen += [(decoder, name) for name in wanted or (own if decoders else ())]
    return chosen
