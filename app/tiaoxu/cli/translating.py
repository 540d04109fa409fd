"""`tiaoxu translate`."""

import logging
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tiaoxu.cli import options
from tiaoxu.errors import TiaoxuError
from tiaoxu.files import DEFAULT_ENCODING, decode_lines, file_type, read_lines
from tiaoxu.folders import staged

if TYPE_CHECKING:
    from tiaoxu.translator import Translator

_log = logging.getLogger(__name__)


def _streamed(work: Callable[[int, str], str], lines: Iterable[str], workers: int) -> Iterator[str]:
    """Results in order, each as soon as it is ready, even while the input has no next line."""
    if workers == 1:
        yield from (work(number, line) for number, line in enumerate(lines))
        return
    pending: queue.Queue[Future[str] | None] = queue.Queue(8 * workers)

    def feed(pool: ThreadPoolExecutor) -> None:
        try:
            for number, line in enumerate(lines):
                pending.put(pool.submit(work, number, line))
        except Exception as error:
            failure: Future[str] = Future()
            failure.set_exception(error)
            pending.put(failure)
        pending.put(None)

    with ThreadPoolExecutor(workers) as pool:
        threading.Thread(target=feed, args=(pool,), daemon=True).start()
        while future := pending.get():
            yield future.result()


def write(chunks: Iterable[bytes], output: Path | None) -> None:
    if output is not None and (output.is_file() or not output.exists()):
        with staged(output.resolve()) as draft, draft.open("wb") as stream:
            stream.writelines(chunks)
        return
    with open(output or sys.stdout.fileno(), "wb", closefd=output is not None) as stream:
        for chunk in chunks:
            stream.write(chunk)
            stream.flush()


def _line_translator(
    translator: "Translator", chosen: dict[str, Any], tokenized: bool, n_best: int | None
) -> Callable[[int, str], str]:
    from tiaoxu.options import Options, validate
    from tiaoxu.tokenized import n_best_lines, search_line, words_of

    settings = validate(Options, chosen)
    job = translator.prepare(settings)
    search = job.search

    def work(number: int, line: str) -> str:
        if not tokenized:
            current = translator.prepare(settings) if translator.glossary else job  # it may change
            return current.translate(line.removesuffix("\n").removesuffix("\r"))
        result = search_line(search.planner.system, line, search.beam, n_best or 1, settings.parses)
        return "\n".join(n_best_lines(number, result)) if n_best else words_of(result)

    return work


def translate(
    file: Annotated[
        Path | None, Argument(help="Text, HTML, PO or XLIFF; by default, standard input.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="By default, standard output.")
    ] = None,
    model: options.Model = None,
    decoder: options.Decoder = None,
    reordering: options.Reordering = None,
    beam: options.Beam = None,
    parses: options.Parses = 1,
    glossary: options.Glossary = None,
    text_format: options.Format = "text",
    encoding: options.Encoding = DEFAULT_ENCODING,
    workers: Annotated[int, Option(min=1, max=256, help="Lines translated at once.")] = 1,
    no_cache: options.NoCache = False,
    tokenized: Annotated[bool, Option("--tokenized", help="Tokens in, tokens out.")] = False,
    n_best: Annotated[int | None, Option(min=1, max=100_000, help="Moses's n-best lines.")] = None,
) -> None:
    """Translate line by line, or fill in the untranslated units of a PO or XLIFF file."""
    from tiaoxu.text import catalogues
    from tiaoxu.translator import Translator

    if n_best and not tokenized:
        raise TiaoxuError("--n-best needs --tokenized")
    if tokenized and (glossary or text_format != "text"):
        raise TiaoxuError(
            "--tokenized does no text handling, so it takes no --glossary or --format"
        )
    translator = Translator(model, glossary, cache=not no_cache, encoding=encoding)
    chosen = {
        "decoder": decoder,
        "reordering": reordering,
        "beam": beam,
        "parses": parses,
        "format": text_format,
    }
    if file and file_type(file) in catalogues.TYPES:

        def translate_unit(text: str, html: bool) -> str:
            return translator.translate(text, **chosen | ({"format": "html"} if html else {}))

        content, filled = catalogues.fill(file, encoding, translate_unit)
        write([content], output)
        _log.info("Filled in %d units, marked for review.", filled)
        return
    work = _line_translator(translator, chosen, tokenized, n_best)
    if file is None or str(file) == "-":
        lines = decode_lines(open(0, "rb", closefd=False), "standard input", encoding, "\n")  # noqa: SIM115
    else:
        lines = read_lines(file, encoding, "\n")
    if text_format == "html":  # an element may span lines
        lines = iter(["".join(lines)])
    write((f"{line}\n".encode() for line in _streamed(work, lines, workers)), output)
