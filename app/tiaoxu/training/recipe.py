"""What `tiaoxu train` is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tiaoxu.decoders.specs import SYSTEMS
from tiaoxu.errors import InputError
from tiaoxu.formats.pairs import Locales
from tiaoxu.model.manifest import NO_REORDERING, SystemName, TextSettings
from tiaoxu.util.files import DEFAULT_ENCODING


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The files and options of one training run."""

    corpora: Sequence[Path | Locales]
    dictionaries: Sequence[Path] = ()
    dev: Sequence[Path] = ()
    mono: Sequence[Path] = ()
    encoding: str = DEFAULT_ENCODING
    megabytes: float | None = None  # prune and pack the model to this size
    text: TextSettings = field(default_factory=TextSettings)
    systems: Sequence[SystemName] = SYSTEMS
    treebanks: Sequence[Path] = ()  # to train a parser on, in place of the bundled one
    trees: Sequence[Path] = ()  # of the corpus's own Chinese
    lbfgs: bool = False
    network_minutes: float = 0  # to train the translation network for
    back_translate: bool = False
    base: Path | None = None  # a model to add the corpus to
    gigabytes: float = 8.0  # of memory

    def reorderings(self) -> dict[str, list[str]]:
        """Each decoder's reordering models."""
        return _by_decoder(self.systems)


def _by_decoder(systems: Sequence[SystemName]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for decoder, reordering in systems:
        found.setdefault(decoder, []).append(reordering)
    return found


def select_systems(
    decoders: Sequence[str], reorderings: Sequence[str], available: Sequence[SystemName]
) -> list[SystemName]:
    """The systems that two lists name; an empty list names all. The first is the default."""
    offered = _by_decoder(available)
    for option, names, known in (
        ("--decoders", decoders, list(offered)),
        ("--reordering", reorderings, list(dict.fromkeys(each.reordering for each in available))),
    ):
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"{option}: there is {', '.join(known)}, not {unknown[0][:20]!r}")
    chosen = []
    for decoder in dict.fromkeys(decoders or offered):
        own = offered[decoder]
        wanted = [name for name in dict.fromkeys(reorderings or own) if name in own]
        if decoders and not wanted and own != [NO_REORDERING]:
            raise InputError(f"--reordering: {decoder} takes {', '.join(own)}")
        chosen += [SystemName(decoder, name) for name in wanted or (own if decoders else ())]
    return chosen
