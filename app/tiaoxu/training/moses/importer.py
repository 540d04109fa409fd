"""Imports a Moses hierarchical system, to be scored as Moses scores it."""

import math
import shutil
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiaoxu.errors import InputError
from tiaoxu.grammar.table import PADDING, RuleTable, build_trie, select_rules
from tiaoxu.grammar.vocabulary import (
    SOURCE_RESERVED,
    TARGET_RESERVED,
    VARIABLE,
    Numbering,
    Vocabulary,
)
from tiaoxu.lm.binding import LanguageModel
from tiaoxu.model import layout
from tiaoxu.model.bundle import require_free, seal
from tiaoxu.model.manifest import (
    MAX_BEAM,
    NO_REORDERING,
    DecoderSettings,
    FeatureRoles,
    Manifest,
    TextSettings,
)
from tiaoxu.search.hypergraph import LINKED_POSITIONS
from tiaoxu.training.moses import ini as moses_ini
from tiaoxu.training.moses.ini import Feature, MosesIni
from tiaoxu.util.arrays import offsets
from tiaoxu.util.files import read_lines
from tiaoxu.util.folders import staged

_LOWEST_SCORE = -100.0  # Moses's floor for a logarithm, and its value for an unknown word
_VARIABLE = "[X][X]"
_GLUE = {
    ("<s> [X]", "<s> [S]"): "begin",
    ("[X][S] [X][X] [X]", "[X][S] [X][X] [S]"): "join",
    ("[X][S] </s> [X]", "[X][S] </s> [S]"): "end",
}


class _Line(NamedTuple):
    place: str
    source: list[str]
    target: list[str]
    scores: list[float]
    alignment: str


def _read_rules(ini: MosesIni, table: Feature) -> Iterator[_Line]:
    path = ini.file_of(table)
    size = len(table.names)
    for number, text in enumerate(read_lines(path), 1):
        if not text.strip():
            continue
        place = f"{path}, line {number}"
        fields = text.split("|||")
        if len(fields) < 4:
            raise InputError(f"{place}: expected 'source ||| target ||| scores ||| alignment'")
        values = moses_ini.parse_numbers(fields[2], place)
        if len(values) != size or min(values) < 0:
            raise InputError(f"{place}: expected {size} scores, none negative:{fields[2]}")
        logs = [max(math.log(value), _LOWEST_SCORE) if value else _LOWEST_SCORE for value in values]
        yield _Line(place, fields[0].split(), fields[1].split(), logs, fields[3])


def _without_label(side: list[str], place: str) -> list[str]:
    if side[-1:] != ["[X]"]:
        raise InputError(f"{place}: each side must end in [X]; only Hiero grammars are supported")
    for word in side[:-1]:
        if word in ("<s>", "</s>") or ("][" in word and word[0] == "[" and word != _VARIABLE):
            raise InputError(f"{place}: {word} is supported only in the glue grammar")
    return side[:-1]


def _target_side(line: _Line, source: list[str], words: Numbering) -> tuple[list[int], list[int]]:
    """A rule's target symbols, and the source positions that each is linked to."""
    target = _without_label(line.target, line.place)
    variables = [position for position, word in enumerate(source) if word == _VARIABLE]
    symbols = [0 if word == _VARIABLE else words[word] for word in target]
    links = [0] * len(target)
    for link in line.alignment.split():
        left, _, right = link.partition("-")
        if not (left.isdecimal() and right.isdecimal()):
            raise InputError(f"{line.place}: {link!r} is not a link such as 0-1")
        origin = int(left)
        position = int(right)
        if origin >= len(source) or position >= len(target):
            raise InputError(f"{line.place}: the link {link} points outside the rule")
        if target[position] == source[origin] == _VARIABLE:
            symbols[position] = ~variables.index(origin)
        elif origin < LINKED_POSITIONS and source[origin] != _VARIABLE:
            links[position] |= 1 << origin
    used = sorted(~symbols[position] for position, word in enumerate(target) if word == _VARIABLE)
    if used != list(range(len(variables))):
        raise InputError(f"{line.place}: the alignment must pair the variables one to one")
    return symbols, links


def _read_table(ini: MosesIni, table: Feature, source: Numbering, target: Numbering) -> RuleTable:
    labels = array("i")
    symbols = array("i")
    links = array("H")
    features = array("f")
    source_lengths = array("i")
    target_lengths = array("i")
    for line in _read_rules(ini, table):
        side = _without_label(line.source, line.place)
        if side in ([], [_VARIABLE]):
            raise InputError(f"{line.place}: an empty or unary source side is not supported")
        rule_symbols, rule_links = _target_side(line, side, target)
        labels.extend([VARIABLE if word == _VARIABLE else source[word] for word in side])
        symbols.extend(rule_symbols)
        links.extend(rule_links)
        features.extend(line.scores)
        source_lengths.append(len(side))
        target_lengths.append(len(rule_symbols))
    if not source_lengths:
        raise InputError(f"{ini.file_of(table)}: it holds no rules")
    filled = np.arange(max(source_lengths)) < np.array(source_lengths)[:, None]
    sources = np.full(filled.shape, PADDING, np.int32)
    sources[filled] = labels
    trie, order = build_trie(sources)
    scores = np.array(features).reshape(len(sources), -1)
    return select_rules(
        trie, order, offsets(target_lengths), np.array(symbols), np.array(links), scores[order]
    )


def _read_glue(ini: MosesIni, table: Feature) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {}
    for line in _read_rules(ini, table):
        role = _GLUE.get((" ".join(line.source), " ".join(line.target)))
        if role is None or role in found:
            raise InputError(f"{line.place}: only Moses's three standard glue rules are supported")
        found[role] = dict(zip(table.names, line.scores, strict=True))
    if len(found) != len(_GLUE):
        raise InputError(f"{ini.file_of(table)}: it lacks one of Moses's three standard glue rules")
    return found


def _settings(ini: MosesIni, table: Feature, glue: Feature) -> DecoderSettings:
    (lm,) = ini.of_kind(moses_ini.LM, 1, 1)
    (words,) = ini.of_kind(moses_ini.WORDS, 1, 1)
    (unknown,) = ini.of_kind(moses_ini.UNKNOWN, 1, 1)
    rules = ini.of_kind(moses_ini.RULES, 0, 1)
    if ini.mapping not in ([0, 1], [1, 0]) or len(ini.spans) != 2 or 0 in ini.spans:
        raise InputError(f"{ini.path}: [mapping] and [max-chart-span] must each list both tables")
    counted = {feature.name: 1.0 for feature in rules}
    roles = {role: values | counted for role, values in _read_glue(ini, glue).items()}
    for role in ("begin", "end"):
        roles[role][words.name] = -1.0  # Moses counts <s> and </s> as words
    weights = {n: w for f in ini.features for n, w in zip(f.names, f.weights, strict=True)}
    return DecoderSettings(
        table="hiero",
        columns=table.names,
        max_span=ini.spans[ini.mapping.index(0)],
        rule_limit=table.count("table-limit", 20) or 1 << 30,
        roles=FeatureRoles(
            lm=lm.name,
            words=words.name,
            rules=rules[0].name if rules else None,
            unknown=frozendict({unknown.name: _LOWEST_SCORE} | counted),
            **{role: frozendict(values) for role, values in roles.items()},
        ),
        weights=frozendict({NO_REORDERING: frozendict(weights)}),
    )


def import_moses(ini_path: Path, output: Path) -> None:
    """Write the system that a `moses.ini` describes as a model folder."""
    require_free(output)
    ini = moses_ini.read_ini(ini_path)
    table, glue = ini.of_kind(moses_ini.TABLE, 2, 2)
    settings = _settings(ini, table, glue)
    lm_path = ini.file_of(ini.of_kind(moses_ini.LM, 1, 1)[0])
    source, target = Numbering(SOURCE_RESERVED), Numbering(TARGET_RESERVED)
    with staged(output) as folder:
        folder.mkdir()
        layout.save_table(folder / settings.table, _read_table(ini, table, source, target))
        Vocabulary(source).save(folder / layout.SOURCE_WORDS)
        Vocabulary(target).save(folder / layout.TARGET_WORDS)
        Vocabulary(()).save(folder / layout.CASING)
        LanguageModel(lm_path, write_binary=folder / layout.LM)
        if not (folder / layout.LM).exists():  # it was a binary already
            shutil.copyfile(lm_path, folder / layout.LM)
        layout.link_to_language_model(folder, [settings.table])
        manifest = Manifest(
            name=output.resolve().name,
            beam=min(max(ini.pop_limit, 1), MAX_BEAM),
            text=TextSettings(clause_marks=""),
            decoders={"hiero": settings},
        )
        seal(folder, manifest)
