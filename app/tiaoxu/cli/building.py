"""`tiaoxu train`, `tune`, `evaluate` and `import`."""

import json
import logging
import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tiaoxu.cli import options
from tiaoxu.errors import TiaoxuError
from tiaoxu.extras import require
from tiaoxu.files import DEFAULT_ENCODING
from tiaoxu.folders import staged

Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The new model's folder.")]
_log = logging.getLogger(__name__)


def _require_only(option: str, given: str, available: str) -> None:
    if unknown := set(given.replace(",", " ").split()) - {available}:
        raise TiaoxuError(
            f"{option}: this release trains {available}, not {', '.join(sorted(unknown))}"
        )


def train(
    corpus: Annotated[
        list[Path], Argument(help="Pairs in TSV, CSV, TMX, XLIFF or PO; or folders.")
    ],
    output: Output,
    dev: Annotated[
        Path | None, Option(help="Pairs to tune on; by default, some are held out.")
    ] = None,
    mono: Annotated[
        list[Path] | None, Option(help="More English, a sentence a line; or a folder.")
    ] = None,
    decoders: Annotated[str, Option(metavar="LIST")] = "hiero",
    reordering: Annotated[str, Option(metavar="LIST")] = "none",
    size: Annotated[
        float | None, Option(min=0.1, metavar="MB", help="Prune and pack to this size.")
    ] = None,
    segmentation: Annotated[str | None, Option(help="coarse, medium or fine words.")] = None,
    clause_marks: Annotated[str | None, Option(help="The marks that end a clause.")] = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Train a model. If it is interrupted, the same command resumes."""
    require("train", "eflomal")
    _require_only("--decoders", decoders, "hiero")
    _require_only("--reordering", reordering, "none")
    from tiaoxu.manifest import TextSettings
    from tiaoxu.options import validate
    from tiaoxu.text.folding import narrow
    from tiaoxu.training import pipeline

    given = {"segmentation": segmentation, "clause_marks": clause_marks and narrow(clause_marks)}
    text = validate(
        TextSettings, {name: value for name, value in given.items() if value is not None}
    )
    pipeline.train(
        pipeline.Recipe(_files(corpus), dev, _files(mono or []), encoding, size, text), output
    )
    _log.info("The model is in %s.", output)


def _files(paths: list[Path]) -> list[Path]:
    return [
        file for path in paths for file in (sorted(path.glob("[!.]*")) if path.is_dir() else [path])
    ]


def tune(
    dev: Annotated[Path, Argument(help="Pairs that the model was not trained on.")],
    model: options.Model = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Tune a copy.")
    ] = None,
    decoder: options.Decoder = None,
    reordering: options.Reordering = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Tune a model's weights by MERT, in place unless -o names a copy."""
    from tiaoxu.bundle import bundled_model, require_free, write_manifest
    from tiaoxu.training.pairs import read_test_pairs
    from tiaoxu.training.pipeline import tuned_manifest

    if output is not None:
        require_free(output)
    elif model is None:
        raise TiaoxuError("the bundled model is not changed in place; give -o DIR for a tuned copy")
    model = model or bundled_model()
    manifest = tuned_manifest(model, read_test_pairs(dev, encoding), decoder, reordering)
    if output is None:
        write_manifest(model, manifest)
        return
    with staged(output.resolve()) as draft:
        shutil.copytree(model, draft, copy_function=shutil.copyfile)
        write_manifest(draft, manifest)


def evaluate(
    test: Annotated[Path, Argument(help="Pairs to score against.")],
    as_json: options.Json = False,
    model: options.Model = None,
    decoder: options.Decoder = None,
    reordering: options.Reordering = None,
    beam: options.Beam = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Report sacreBLEU and chrF, with and without case, and the speed."""
    from tiaoxu.options import Options
    from tiaoxu.training import evaluation
    from tiaoxu.training.pairs import read_test_pairs
    from tiaoxu.translator import Translator

    pairs = read_test_pairs(test, encoding)
    chosen = Options(decoder=decoder, reordering=reordering, beam=beam)
    report = evaluation.evaluate(Translator(model, cache=False).prepare(chosen), pairs)
    text = (
        "BLEU {bleu} ({bleu_cased} cased), length ratio {length_ratio}\n"
        "chrF {chrf} ({chrf_cased} cased)\n"
        "{pairs} pairs in {seconds} s, {words_per_second} words/s"
    )
    print(json.dumps(report, indent=2) if as_json else text.format(**report))


def import_system(moses_ini: Path, output: Output) -> None:
    """Import a Moses hierarchical system, to be scored as Moses scores it."""
    from tiaoxu.training.moses import import_moses

    import_moses(moses_ini, output)
    _log.info("The model is in %s.", output)
