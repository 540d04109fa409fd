"""Reads a `moses.ini`, and refuses whatever would make our scores differ from Moses's."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from tiaoxu.errors import InputError
from tiaoxu.util.files import read_lines

TABLE = "PhraseDictionaryMemory"
LM = "KENLM"
WORDS = "WordPenalty"
RULES = "PhrasePenalty"
UNKNOWN = "UnknownWordPenalty"

# The arguments that each feature may have; where values are listed, only those.
_ARGUMENTS: dict[str, dict[str, tuple[str, ...]]] = {
    TABLE: {
        "path": (),
        "num-features": (),
        "table-limit": (),
        "input-factor": ("0",),
        "output-factor": ("0",),
    },
    LM: {"path": (), "order": (), "lazyken": (), "load": (), "factor": ("0",)},
    WORDS: {},
    RULES: {},
    UNKNOWN: {},
}
_ONLY = {
    "input-factors": ("0",),
    "search-algorithm": ("3",),
    "inputtype": ("0", "3"),
    "non-terminals": ("X",),
}
_WITHOUT_EFFECT = {"stack", "threads", "verbose", "v", "distortion-limit", "n-best-list"}


@dataclass
class Feature:
    """A line of the `[feature]` section, with its weights."""

    kind: str
    name: str
    place: str  # file and line, for messages
    arguments: dict[str, str]
    weights: list[float] = field(default_factory=list)

    def count(self, argument: str, default: int) -> int:
        """An argument that must be a whole number."""
        return _count(self.arguments.get(argument, str(default)), f"{self.place}: {argument}")

    @property
    def names(self) -> list[str]:
        """Our name for each of its values."""
        size = self.count("num-features", 1)
        return [self.name] if size == 1 else [f"{self.name}.{n}" for n in range(1, size + 1)]


@dataclass
class MosesIni:
    """What a `moses.ini` says that bears on the scores."""

    path: Path
    features: list[Feature] = field(default_factory=list)
    spans: list[int] = field(default_factory=list)
    mapping: list[int] = field(default_factory=list)
    pop_limit: int = 1000

    def of_kind(self, kind: str, least: int, most: int) -> list[Feature]:
        """The features of one kind, of which there must be between `least` and `most`."""
        found = [feature for feature in self.features if feature.kind == kind]
        if not least <= len(found) <= most:
            raise InputError(f"{self.path}: [feature] has {len(found)} {kind}; it needs {most}")
        return found

    def file_of(self, feature: Feature) -> Path:
        """The file that a feature's `path` names."""
        if "path" not in feature.arguments:
            raise InputError(f"{feature.place}: {feature.name} has no path=")
        path = self.path.parent / feature.arguments["path"]
        # Moses's training writes the path without the .gz that the file has.
        for candidate in (path, Path(f"{path}.gz"), Path(f"{path}.xz")):
            if candidate.is_file():
                return candidate
        raise InputError(f"{feature.place}: there is no file {path}")


def _count(text: str, place: str) -> int:
    if not text.isdecimal():
        raise InputError(f"{place}: {text!r} is not a whole number")
    return int(text)


def parse_numbers(text: str, place: str) -> list[float]:
    """Finite numbers with spaces between them; `place` is for messages."""
    try:
        numbers = list(map(float, text.split()))
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error
    if not math.isfinite(sum(numbers)):
        raise InputError(f"{place}: {text.strip()!r} holds a number that is not finite")
    return numbers


def _add_feature(ini: MosesIni, line: str, place: str) -> None:
    kind, *fields = line.split()
    if kind not in _ARGUMENTS:
        raise InputError(f"{place}: {kind} is not supported; only {', '.join(_ARGUMENTS)} are")
    arguments = {key: value for key, _, value in (text.partition("=") for text in fields)}
    allowed = _ARGUMENTS[kind] | {"name": (), "tuneable": ()}
    for key, value in arguments.items():
        if key not in allowed or (allowed[key] and value not in allowed[key]):
            raise InputError(f"{place}: {key}={value} is not supported for {kind}")
    name = arguments.get("name", f"{kind}{sum(f.kind == kind for f in ini.features)}")
    if any(feature.name == name for feature in ini.features):
        raise InputError(f"{place}: two features are named {name}")
    ini.features.append(Feature(kind, name, place, arguments))


def _read_setting(ini: MosesIni, section: str, line: str, place: str) -> None:
    if section == "feature":
        _add_feature(ini, line, place)
    elif section == "max-chart-span":
        ini.spans.append(_count(line, place))
    elif section == "mapping":
        fields = line.split()
        if fields[:2] != [str(len(ini.mapping)), "T"] or len(fields) != 3:
            raise InputError(f"{place}: each table must be a path of its own, as in '0 T 0'")
        ini.mapping.append(_count(fields[2], place))
    elif section == "cube-pruning-pop-limit":
        ini.pop_limit = _count(line, place)
    elif section in _ONLY:
        if line not in _ONLY[section]:
            allowed = " or ".join(_ONLY[section])
            raise InputError(f"{place}: [{section}] {line} is not supported; only {allowed} is")
    elif not section:
        raise InputError(f"{place}: a section such as [feature] must come first")
    elif section not in _WITHOUT_EFFECT:
        raise InputError(f"{place}: the setting [{section}] is not supported")


def read_ini(path: Path) -> MosesIni:
    """Any error names the line and the cause."""
    ini = MosesIni(path)
    section = ""
    weights = {}
    for number, raw in enumerate(read_lines(path), 1):
        line = raw.partition("#")[0].strip()
        place = f"{path}, line {number}"
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1]
        elif line and section == "weight":
            name, _, values = line.partition("=")
            weights[name.strip()] = parse_numbers(values, place), place
        elif line:
            _read_setting(ini, section, line, place)
    for feature in ini.features:
        default = [1.0] if feature.kind == UNKNOWN else []
        feature.weights, place = weights.pop(feature.name, (default, feature.place))
        if len(feature.weights) != len(feature.names):
            have = len(feature.weights)
            need = len(feature.names)
            raise InputError(f"{place}: {feature.name} has {have} weights and needs {need}")
    for name, (_, place) in weights.items():
        raise InputError(f"{place}: there is a weight for {name}, but no such feature")
    return ini
