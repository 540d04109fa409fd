"""`tiaoxu translate`."""

import logging
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from tiaoxu.cli import options
from tiaoxu.cli.workers import streamed
from tiaoxu.errors import TiaoxuError
from tiaoxu.options import Options, SearchOptions, TextFormat
from tiaoxu.util import files, progress
lazy from tiaoxu.engine.cache import MemoryStore
lazy from tiaoxu.engine.model import LoadedModel
lazy from tiaoxu.engine.tokenized import n_best_lines, search_line, words_of
lazy from tiaoxu.formats import registry
lazy from tiaoxu.formats.glossary_files import GlossaryFile
lazy from tiaoxu.formats.memory_files import read_memory
lazy from tiaoxu.formats.report import Reviewed, report_writer
lazy from tiaoxu.formats.translating import File, FileTranslation
lazy from tiaoxu.job import Batch, Job
lazy from tiaoxu.research.n_best import n_best_of_text
lazy from tiaoxu.text.memory import Memory
lazy from tiaoxu.translation import Piece
lazy from tiaoxu.warming import open_model

type LineTranslator = Callable[[int, str], str]  # from a line's number and its text

_log = logging.getLogger(__name__)


def _for_tokens(model: LoadedModel, search: SearchOptions, n_best: int | None) -> LineTranslator:
    system, search = model.resolve(search)

    def work(number: int, line: str) -> str:
        nbest = search_line(system, line, search, n_best or 1)
        return "\n".join(n_best_lines(number, nbest)) if n_best else words_of(nbest)

    return work


def _jobs(
    model: LoadedModel,
    search: SearchOptions,
    terms: GlossaryFile | None,
    memory: Memory,
    cache: bool,
    review: bool,
) -> Callable[[], Job]:
    """Each line or batch gets a job of its own, with the glossary as it is by then."""
    store = MemoryStore() if cache else None
    asked = Options(**search.model_dump())
    model.resolve(asked)  # a wrong option is reported before any input is read
    return lambda: Job.create(
        model,
        asked,
        glossaries=[terms.current()] if terms else [],
        memories=[memory],
        store=store,
        reviewing=review,
    )


def _for_text(new_job: Callable[[], Job], n_best: int | None) -> LineTranslator:
    def work(number: int, line: str) -> str:
        job = new_job()
        return (
            "\n".join(n_best_of_text(job, number, line, n_best)) if n_best else job.translate(line)
        )

    return work


def _by_line(work: LineTranslator, file: Path | None, encoding: str, workers: int) -> Iterator[str]:
    if file is None:
        lines = files.read_standard_input(encoding, newline="\n")
    else:
        lines = files.read_lines(file, encoding, newline="\n")
    # Counting would use up a pipe.
    total = sum(1 for _ in files.read_lines(file, encoding, "\n")) if file and file.is_file() else 0
    advance = progress.logged(total)
    texts = enumerate(line.removesuffix("\n").removesuffix("\r") for line in lines)
    for english in streamed(lambda numbered: work(*numbered), texts, workers):
        advance(1)
        yield english


def _translated(
    file: FileTranslation, new_job: Callable[[], Job], workers: int
) -> list[list[Piece[Any]]]:
    """The pieces of each segment."""
    pieces: list[list[Piece[Any]]] = [[] for _ in file.segments]
    advance = progress.logged(sum(len(segment.text) for segment in file.segments))

    def work(batch: Batch) -> tuple[int, list[tuple[int, Piece[Any]]]]:
        size = sum(len(part if isinstance(part, str) else part.text) for _, part in batch)
        return size, new_job().translate_batch(batch)

    for size, numbered in streamed(work, new_job().batches(file.segments), workers):
        advance(size)
        for number, piece in numbered:
            pieces[number].append(piece)
    return pieces


def _judge(rows: list[Reviewed], least: float) -> None:
    if unsure := [row for row in rows if row["confidence"] < least]:
        worst = min(unsure, key=lambda row: row["confidence"])
        _log.warning(
            "%d of %d segments are under %g; the least sure is %r, at %g.",
            *(len(unsure), len(rows), least, worst["key"], worst["confidence"]),
        )
        raise Exit(1)


def _read(file: Path | None) -> File:
    if file is None:
        return File(Path("standard input"), sys.stdin.buffer.read())
    return File(file, files.read_bytes(file))


@options.with_search_options
def translate(
    file: Annotated[
        Path | None, Argument(help="Its suffix chooses the format; by default, standard input.")
    ] = None,
    *,
    output: Annotated[
        Path | None, Option("--output", "-o", help="By default, standard output.")
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Keep what the output has, and add the missing keys.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="What to review, as .json or .csv.")
    ] = None,
    fail_under: Annotated[
        float | None, Option(min=0, max=1, help="Exit with 1 if a segment is less sure.")
    ] = None,
    model: options.Model = None,
    search: SearchOptions,
    weight: options.Weights = None,
    glossary: options.Glossary = None,
    tm: options.Memories = None,
    glossary_encoding: options.GlossaryEncoding = files.DEFAULT_ENCODING,
    text_format: Annotated[
        TextFormat | None, Option("--format", help="By default, as the file's suffix says.")
    ] = None,
    encoding: options.Encoding = files.DEFAULT_ENCODING,
    workers: Annotated[int, Option(min=1, max=256, help="Threads to translate with.")] = 1,
    no_cache: options.NoCache = False,
    tokenized: Annotated[bool, Option("--tokenized", help="Tokens in, tokens out.")] = False,
    n_best: Annotated[int | None, Option(min=1, max=100_000, help="Moses's n-best lines.")] = None,
) -> None:
    """Translate lines of text, a locale file, a document or subtitles."""
    file = None if str(file) == "-" else file
    kind = registry.format_of(file) if file else registry.TEXT
    kind = registry.BY_NAME[text_format] if text_format else kind
    reviews = report is not None or fail_under is not None
    if n_best and (reviews or kind is not registry.TEXT):
        raise TiaoxuError("--n-best is for lines of text, with no --report or --fail-under")
    if tokenized and (glossary or tm or reviews or text_format not in (None, "text")):
        raise TiaoxuError(
            "--tokenized does no text handling, so it takes no --glossary, --tm, --format, "
            "--report or --fail-under"
        )
    if tokenized and kind is not registry.TEXT:
        raise TiaoxuError(f"--tokenized takes lines of tokens, which {file} does not hold")
    if file and kind.parse is None:
        raise registry.unsupported(file, "translated", lambda each: each.parse)
    if update and not (file and output):
        raise TiaoxuError("--update needs a FILE, and -o to name its translation")
    if file and update and not kind.has_keys:
        raise registry.unsupported(file, "updated by key", lambda each: each.has_keys)
    others = (path.resolve() for path in (file, output, glossary, *(tm or ())) if path)
    if report and report.resolve() in others:
        raise TiaoxuError(f"--report would overwrite {report}; give it a name of its own")
    write_report = report_writer(report) if report else None
    weights = options.parse_weights(weight)

    if tokenized:
        work = _for_tokens(open_model(model).with_weights(weights), search, n_best)
        files.write_lines(_by_line(work, file, encoding, workers), output)
        return
    terms = GlossaryFile(glossary, glossary_encoding) if glossary else None
    memory = read_memory(tm or (), glossary_encoding)
    loaded = open_model(model).with_weights(weights)
    new_job = _jobs(loaded, search, terms, memory, not no_cache, reviews or kind.has_notes)
    if kind is registry.TEXT and not reviews:
        files.write_lines(_by_line(_for_text(new_job, n_best), file, encoding, workers), output)
        return

    existing = _read(output) if update and output and output.exists() else None
    translation = FileTranslation(_read(file), kind, encoding=encoding, existing=existing)
    pieces = _translated(translation, new_job, workers)
    files.write_chunks([translation.content(pieces)], output)
    if kind.has_keys:
        _log.info("Filled in %d units.", len(translation.units))
    rows = list(translation.report(pieces)) if reviews else []
    if write_report:
        write_report(rows)
    _judge(rows, fail_under or 0)
