"""`tiaoxu tokenize` and `tiaoxu rules`: a text as the model sees it."""

from typing import Annotated

from typer import Argument, Option

from tiaoxu.cli import options
from tiaoxu.options import Options, SearchOptions
from tiaoxu.util.files import DEFAULT_ENCODING, read_standard_input, write_lines
lazy from tiaoxu.engine.model import LoadedModel
lazy from tiaoxu.job import Job
lazy from tiaoxu.research.rules import rule_lines
lazy from tiaoxu.warming import open_model


def tokenize(
    text: Annotated[str | None, Argument(help="By default, standard input.")] = None,
    written: Annotated[
        bool, Option("--written", help="Each token as the text has it, and not as rules do.")
    ] = False,
    model: options.Model = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Print each line as the model's tokens, with spaces between them."""
    job = Job.create(LoadedModel(model), Options()).without_memory()

    def tokens_of(line: str) -> str:
        sentences = job.sentences(line)
        if written:
            return " ".join("".join(word.split()) for each in sentences for word in each.written())
        return " ".join(token.word for each in sentences for token in each.tokens)

    lines = read_standard_input(encoding, newline="\n") if text is None else text.split("\n")
    write_lines(map(tokens_of, lines))


@options.with_search_options
def rules(
    text: str,
    *,
    limit: Annotated[int | None, Option(min=1, help="The most for one source side.")] = None,
    model: options.Model = None,
    search: SearchOptions,
    weight: options.Weights = None,
) -> None:
    """Print every rule that the decoder can apply to TEXT, with its features."""
    loaded = open_model(model).with_weights(options.parse_weights(weight))
    job = Job.create(loaded, Options(**search.model_dump())).without_memory()
    write_lines(rule_lines(job, text, limit))
