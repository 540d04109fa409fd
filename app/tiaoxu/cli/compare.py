"""`tiaoxu compare`."""

import json
import logging
import re
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tiaoxu.cli import options
from tiaoxu.errors import InputError, TiaoxuError
from tiaoxu.options import Options, SearchOptions
from tiaoxu.util import files
from tiaoxu.util.extras import require
from tiaoxu.util.validation import validate
lazy from tiaoxu.engine.model import LoadedModel
lazy from tiaoxu.formats.pairs import read_test_pairs
lazy from tiaoxu.job import Job
lazy from tiaoxu.model.bundle import bundled_model, read_manifest, require_free
lazy from tiaoxu.research.comparison import Output, compare_outputs, table_of
lazy from tiaoxu.research.plot import plot as draw
lazy from tiaoxu.training.tuning.evaluation import timed_translations
lazy from tiaoxu.warming import open_model

_PICTURES = (".svg", ".png", ".pdf")
_log = logging.getLogger(__name__)


def _job(spec: str, model: Path | None, search: SearchOptions, weights: dict[str, float]) -> Job:
    """A spec is `hiero/neural`, and then any `,NAME=VALUE` of the model, an option or a weight."""
    given: dict[str, object] = search.model_dump()
    changed = []
    for item in filter(None, map(str.strip, spec.split(","))):
        name, equals, value = item.partition("=")
        if not equals:
            decoder, _, reordering = item.partition("/")
            given |= {"decoder": decoder, "reordering": reordering or None}
        elif name == "model":
            model = None if value == "bundled" else Path(value).expanduser()
        elif name in SearchOptions.model_fields:
            given[name] = value
        else:
            changed.append(item)
    loaded = _opened(model).with_weights(weights | options.parse_weights(changed))
    return Job.create(loaded, validate(Options, given))


@cache
def _opened(folder: Path | None) -> LoadedModel:
    return open_model(folder)


def _all_systems(model: Path | None, search: SearchOptions) -> list[str]:
    """Those that `--decoder` and `--reordering` leave."""
    wanted = [
        "/".join(system)
        for system in read_manifest(model or bundled_model()).systems()
        if search.decoder in (None, system.decoder)
        and search.reordering in (None, system.reordering)
    ]
    return wanted or [""]  # whose job is then refused, with the reason


def _from_file(path: Path, encoding: str, count: int) -> Output:
    lines = [line.rstrip("\r\n") for line in files.read_lines(path, encoding, newline="\n")]
    if len(lines) != count:
        raise InputError(f"{path}: it has {len(lines):,} lines, and the test set {count:,} pairs")
    return Output(str(path), lines)


@options.with_search_options
def compare(
    test: Annotated[Path, Argument(help="Pairs to score against.")],
    *,
    system: Annotated[
        list[str] | None,
        Option(help="As forest or hiero/none,beam=50,lm=0.4,model=DIR; by default, all."),
    ] = None,
    file: Annotated[
        list[Path] | None, Option(help="Another system's output, a line for each pair.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Save outputs and scores here.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="As .svg, .png or .pdf.")] = None,
    cased: Annotated[bool, Option("--cased", help="Score with case.")] = False,
    as_json: options.Json = False,
    model: options.Model = None,
    search: SearchOptions,
    weight: options.Weights = None,
    encoding: options.Encoding = files.DEFAULT_ENCODING,
) -> None:
    """Score several systems on one test set, each against the first by paired bootstrap."""
    if plot:
        require("train", "matplotlib")
        if plot.suffix.lower() not in _PICTURES:
            raise TiaoxuError(f"--plot: its name must end in {', '.join(_PICTURES)}")
    if output:
        require_free(output)
    sources, references = map(list, zip(*read_test_pairs(test, encoding), strict=True))
    others = [_from_file(path, encoding, len(sources)) for path in file or ()]
    weights = options.parse_weights(weight)
    specs = system or _all_systems(model, search)
    jobs = [_job(spec, model, search, weights) for spec in specs]  # so a mistake shows at once

    outputs = []
    for number, (spec, job) in enumerate(zip(specs, jobs, strict=True), 1):
        _log.info("Translating with %s (%d of %d).", spec, number, len(specs))
        lines, _, speed = timed_translations(job, sources)
        outputs.append(Output(spec, lines, speed, job.signature))
        if output:
            files.write_lines(
                lines, output / f"{number}-{re.sub(r'[^\w.=]+', '-', spec)[:100]}.txt"
            )
    comparison = compare_outputs([*outputs, *others], references, cased)
    report = json.dumps(comparison, ensure_ascii=False, indent=2)
    files.write_lines([report] if as_json else table_of(comparison))
    if output:
        files.write_lines(references, output / "references.txt")
        files.write_lines([report], output / "scores.json")
    if plot:
        files.write_chunks([draw(comparison, plot.suffix[1:].lower())], plot)
