"""`tiaoxu train`, `tune`, `evaluate` and `import`."""

import json
import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tiaoxu.cli import options
from tiaoxu.errors import TiaoxuError
from tiaoxu.options import Options, SearchOptions
from tiaoxu.util.extras import require
from tiaoxu.util.files import DEFAULT_ENCODING
from tiaoxu.util.folders import staged
from tiaoxu.util.validation import validate
lazy from tiaoxu.decoders.specs import SYSTEMS
lazy from tiaoxu.formats.pairs import Locales, read_test_pairs
lazy from tiaoxu.job import Job
lazy from tiaoxu.model.bundle import (
    bundled_model,
    keep_manifest,
    read_manifest,
    require_free,
    write_manifest,
)
lazy from tiaoxu.model.manifest import TextSettings
lazy from tiaoxu.text.folding import narrow
lazy from tiaoxu.training import pipeline
lazy from tiaoxu.training.moses.importer import import_moses
lazy from tiaoxu.training.recipe import Recipe, select_systems
lazy from tiaoxu.training.tuning import evaluation, loop, network
lazy from tiaoxu.warming import open_model

Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The new model's folder.")]
_ADAPTING_MINUTES = 1.5
_log = logging.getLogger(__name__)


def _names(given: str | None) -> list[str]:
    return (given or "").replace(",", " ").split()


def train(
    corpus: Annotated[
        list[Path] | None, Argument(help="Pairs in TSV, CSV, XLSX, TMX, XLIFF or PO; or folders.")
    ] = None,
    *,
    output: Output,
    pair: Annotated[
        list[tuple[Path, Path]] | None,
        Option(metavar="ZH EN", help="Two locale files, joined by key."),
    ] = None,
    dictionary: Annotated[
        list[Path] | None, Option(help="Words and their glosses, as pairs; or a folder.")
    ] = None,
    dev: Annotated[
        list[Path] | None, Option(help="Pairs to tune on; by default, some are held out.")
    ] = None,
    mono: Annotated[
        list[Path] | None, Option(help="More English, a sentence a line; or a folder.")
    ] = None,
    base: Annotated[
        Path | None, Option(metavar="MODEL", help="Add to a packed model, or to 'bundled'.")
    ] = None,
    decoders: Annotated[str | None, Option(metavar="LIST", help="By default, all.")] = None,
    reordering: Annotated[str | None, Option(metavar="LIST", help="By default, all.")] = None,
    treebank: Annotated[
        list[Path] | None, Option(help="Trees to train a parser on, in place of the bundled one.")
    ] = None,
    trees: Annotated[list[Path] | None, Option(help="Your parses of the corpus's Chinese.")] = None,
    lbfgs: Annotated[bool, Option("--lbfgs", help="Train neural reordering by L-BFGS.")] = False,
    network_minutes: Annotated[
        float | None,
        Option(min=0, help="Train a translation network this long; 0 for none. See the manual."),
    ] = None,
    back_translate: Annotated[
        bool, Option("--back-translate", help="Have the network learn from --mono too.")
    ] = False,
    memory: Annotated[float, Option(min=1.5, metavar="GB", help="The memory to stay under.")] = 8.0,
    size: Annotated[
        float | None, Option(min=0.1, metavar="MB", help="Prune and pack to this size.")
    ] = None,
    segmentation: Annotated[str | None, Option(help="coarse, medium or fine words.")] = None,
    clause_marks: Annotated[str | None, Option(help="The marks that end a clause.")] = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Train a model. If it is interrupted, the same command resumes."""
    require("train", "eflomal", "torch")
    if not (corpus or pair):
        raise TiaoxuError("name a corpus, or two locale files with --pair ZH EN")

    given = {"segmentation": segmentation, "clause_marks": clause_marks and narrow(clause_marks)}
    given = {name: value for name, value in given.items() if value is not None}
    text = validate(TextSettings, given)
    systems = select_systems(_names(decoders), _names(reordering), SYSTEMS)
    if base is not None:
        if given or size or treebank or trees:
            raise TiaoxuError(
                "--base keeps the base's words, clauses, parser and pruning: it takes "
                "no --segmentation, --clause-marks, --treebank, --trees or --size"
            )
        base = bundled_model() if str(base) == "bundled" else base
        manifest = read_manifest(base)
        available = manifest.systems() if decoders or reordering else manifest.systems()[:1]
        text = manifest.text
        if network_minutes is None and manifest.network:
            network_minutes = _ADAPTING_MINUTES
        systems = select_systems(_names(decoders), _names(reordering), available)
    if back_translate and not (mono and network_minutes):
        raise TiaoxuError("--back-translate needs --mono and --network-minutes")
    recipe = Recipe(
        corpora=[*_files(corpus or []), *(Locales(*each) for each in pair or [])],
        dictionaries=_files(dictionary or []),
        dev=_files(dev or []),
        mono=_files(mono or []),
        encoding=encoding,
        megabytes=size,
        text=text,
        systems=systems,
        treebanks=_files(treebank or []),
        trees=_files(trees or []),
        lbfgs=lbfgs,
        network_minutes=network_minutes or 0,
        back_translate=back_translate,
        base=base,
        gigabytes=memory,
    )
    pipeline.train(recipe, output)
    _log.info("The model is in %s.", output)


def _files(paths: list[Path]) -> list[Path]:
    return [
        file for path in paths for file in (sorted(path.glob("[!.]*")) if path.is_dir() else [path])
    ]


def tune(
    dev: Annotated[list[Path], Argument(help="Pairs that the model was not trained on.")],
    model: options.Model = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Tune a copy.")
    ] = None,
    decoder: Annotated[str | None, Option(help="By default, the model's first.")] = None,
    reordering: Annotated[str | None, Option(help="By default, the decoder's first.")] = None,
    method: Annotated[
        Literal["risk", "mert"], Option(help="Minimum risk training, or MERT.")
    ] = "risk",
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Tune one decoder's weights for BLEU, and with the default one the network's; in place
    unless -o names a copy."""
    if output is not None:
        require_free(output)
    elif model is None:
        raise TiaoxuError("the bundled model is not changed in place; give -o DIR for a tuned copy")
    model = model or bundled_model()
    pairs = [read_test_pairs(path, encoding) for path in _files(dev)]
    loaded = open_model(model)
    system = loaded.choose(decoder, reordering)
    weights = loop.tune(loaded, pairs, system, method=method)
    manifest = loaded.bundle.manifest.with_weights(system, weights)
    with staged(output.resolve()) if output else nullcontext(model) as folder:
        if output:
            model.copy(folder)
        else:
            _log.info("The old weights are in %s.", keep_manifest(folder))
        write_manifest(folder, manifest)
        if system == manifest.systems()[0]:
            network.tune_in_place(folder, pairs)


@options.with_search_options
def evaluate(
    test: Annotated[Path, Argument(help="Pairs to score against.")],
    *,
    as_json: options.Json = False,
    model: options.Model = None,
    search: SearchOptions,
    weight: options.Weights = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Report sacreBLEU and chrF, with and without case, and the speed."""
    pairs = read_test_pairs(test, encoding)
    loaded = open_model(model).with_weights(options.parse_weights(weight))
    job = Job.create(loaded, Options(**search.model_dump()))
    report = evaluation.evaluate(job, pairs)
    text = (
        "BLEU {bleu} ({bleu_cased} cased), length ratio {length_ratio}\n"
        "chrF {chrf} ({chrf_cased} cased)\n"
        "{pairs} pairs in {seconds} s, {words_per_second} words/s"
    )
    print(json.dumps(report, indent=2) if as_json else text.format(**report))


def import_system(moses_ini: Path, output: Output) -> None:
    """Import a Moses hierarchical system, to be scored as Moses scores it."""
    import_moses(moses_ini, output)
    _log.info("The model is in %s.", output)
