"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[
    Path | None,
    Option(
        envvar="TIAOXU_MODEL", metavar="DIR", help="A model folder; by default, the bundled one."
    ),
]
Decoder = Annotated[str | None, Option(help="By default, the model's first.")]
Reordering = Annotated[str | None, Option(help="By default, the decoder's first.")]
Beam = Annotated[
    int | None, Option(min=1, max=1_000_000, help="Search effort; by default, the model's.")
]
Glossary = Annotated[Path | None, Option(metavar="FILE", help="Terms in TSV, CSV, JSON or TBX.")]
Encoding = Annotated[str, Option(help="Of the text files, such as gb18030.")]
Format = Annotated[str, Option("--format", help="text or html.")]
NoCache = Annotated[bool, Option("--no-cache", help="Search repeated clauses again.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Parses = Annotated[int, Option(min=1, max=1000, help="How many of the best parses to take.")]
