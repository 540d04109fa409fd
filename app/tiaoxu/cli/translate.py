"""`tiaoxu translate`."""

import logging
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tiaoxu.cli import options
from tiaoxu.errors import TiaoxuError
from tiaoxu.options import SearchOptions, TextFormat
from tiaoxu.util.files import (
    DEFAULT_ENCODING,
    read_lines,
    read_standard_input,
    write_chunks,
    write_lines,
)
lazy from tiaoxu.engine.model import LoadedModel
lazy from tiaoxu.engine.tokenized import n_best_lines, search_line, words_of
lazy from tiaoxu.formats.registry import Format, format_of
lazy from tiaoxu.translator import Translator

type LineTranslator = Callable[[int, str], str]  # from a line's number and its text

_log = logging.getLogger(__name__)


def _streamed(work: LineTranslator, lines: Iterable[str], workers: int) -> Iterator[str]:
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


def _for_tokens(model: LoadedModel, search: SearchOptions, n_best: int | None) -> LineTranslator:
    system, search = model.resolve(search)

    def work(number: int, line: str) -> str:
        nbest = search_line(system, line, search, n_best or 1)
        return "\n".join(n_best_lines(number, nbest)) if n_best else words_of(nbest)

    return work


def _for_text(translator: Translator, search: SearchOptions) -> Callable[[str, TextFormat], str]:
    keywords = search.model_dump()
    translator.translate("", **keywords)  # a wrong option is reported before any input is read
    return lambda text, text_format: translator.translate(text, format=text_format, **keywords)


def _read(file: Path | None, encoding: str) -> Iterator[str]:
    if file is None or str(file) == "-":
        return read_standard_input(encoding, newline="\n")
    return read_lines(file, encoding, newline="\n")


@options.with_search_options
def translate(
    file: Annotated[
        Path | None, Argument(help="Text, HTML, PO or XLIFF; by default, standard input.")
    ] = None,
    *,
    output: Annotated[
        Path | None, Option("--output", "-o", help="By default, standard output.")
    ] = None,
    model: options.Model = None,
    search: SearchOptions,
    glossary: options.Glossary = None,
    text_format: Annotated[
        TextFormat | None, Option("--format", help="By default, as the file's suffix says.")
    ] = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    workers: Annotated[int, Option(min=1, max=256, help="Lines translated at once.")] = 1,
    no_cache: options.NoCache = False,
    tokenized: Annotated[bool, Option("--tokenized", help="Tokens in, tokens out.")] = False,
    n_best: Annotated[int | None, Option(min=1, max=100_000, help="Moses's n-best lines.")] = None,
) -> None:
    """Translate line by line, or fill in the untranslated units of a PO or XLIFF file."""
    if n_best and not tokenized:
        raise TiaoxuError("--n-best needs --tokenized")
    if tokenized and (glossary or text_format not in (None, "text")):
        raise TiaoxuError(
            "--tokenized does no text handling, so it takes no --glossary or --format"
        )
    kind = format_of(file) if file else Format()
    if tokenized and kind.fill:
        raise TiaoxuError(f"--tokenized takes lines of tokens, which {file} does not hold")
    if tokenized:
        work = _for_tokens(LoadedModel(model), search, n_best)
        write_lines(_streamed(work, _read(file, encoding), workers), output)
        return

    english = _for_text(Translator(model, glossary, cache=not no_cache, encoding=encoding), search)
    if file and kind.fill:
        filled = kind.fill(file, encoding, english)
        write_chunks([filled.content], output)
        _log.info("Filled in %d units, marked for review.", filled.units)
        return
    chosen = text_format or kind.text_format
    lines = _read(file, encoding)
    if chosen != "text":  # its markup may span lines
        lines = iter(["".join(lines)])
    texts = (line.removesuffix("\n").removesuffix("\r") for line in lines)
    write_lines(_streamed(lambda _, text: english(text, chosen), texts, workers), output)
