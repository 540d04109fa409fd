"""Files through the library: whether each is sound in another parser, and what its size costs.

python -m benchmarks.files check FOLDER    # real files, in a subfolder for each format
python -m benchmarks.files scale PAIRS     # made-up files of some text, and ten times as much
"""

import gc
import itertools
import re
import sys
import tracemalloc
from pathlib import Path
from statistics import mean

from benchmarks.common import row, timed
from tests import oracles, samples

from tiaoxu.engine.model import LoadedModel
from tiaoxu.formats.pairs import read_pairs
from tiaoxu.formats.registry import format_of
from tiaoxu.formats.translating import File, FileTranslation
from tiaoxu.job import Job, warm_up
from tiaoxu.options import Options

STRINGS = 200
# A file of two languages that its project has translated would leave nothing to do.
TARGETS = re.compile(
    rb"(?s)(?<=<numerusform>).*?(?=</numerusform>)|(?<=<translation>)[^<]*(?=</translation>)"
    rb"|<target\b[^>]*(?<!/)>.*?</target>"
    rb'|(?<=msgstr ")(?<!msgid ""\nmsgstr ")(?<!msgid ""\r\nmsgstr ").*?(?="(?:\r?\n\r?\n|\s*\Z))'
)


def translate(model, path, content):
    """With no cache. Returns the new bytes, the seconds of reading and writing, and all seconds."""
    kind = format_of(path)
    job = Job.create(model, Options(), reviewing=kind.has_notes)
    file, reading = timed(lambda: FileTranslation(File(path, content), kind))
    pieces, translating = timed(lambda: [job.pieces(segment) for segment in file.segments])
    english, writing = timed(lambda: file.content(pieces))
    return english, reading + writing, reading + translating + writing


def check(model, folder):
    row("format", "files", "sound", "same bytes again", "reading and writing", "in the worst file")
    for subfolder in sorted(filter(Path.is_dir, Path(folder).iterdir())):
        results = []
        for path in sorted(subfolder.iterdir()):
            content = path.read_bytes()
            if path.suffix in (".ts", ".xlf", ".po"):
                content = TARGETS.sub(b"", content)
            english, handling, seconds = translate(model, path, content)
            faults = oracles.faults(path.suffix, content, english)
            for fault in faults:
                print(f"{path}: {fault[:200]!r}", file=sys.stderr)
            results.append(
                (not faults, translate(model, path, english)[0] == english, handling, seconds)
            )
        sound, same, handling, seconds = map(sum, zip(*results, strict=True))
        worst = max(each[2] / each[3] for each in results)
        row(subfolder.name, len(results), sound, same, f"{handling / seconds:.0%}", f"{worst:.0%}")


def peak(model, path, content):
    tracemalloc.start()
    translate(model, path, content)
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most


def scale(model, pairs):
    lines = (chinese for chinese, _ in read_pairs(Path(pairs)))
    texts = list(itertools.islice(filter(re.compile(r"[\w，。]+").fullmatch, lines), STRINGS))
    row("format", "reading and writing", "ten times: time", "ten times: memory")
    for suffix, make in samples.WRITERS.items():
        path = Path(f"a{suffix}")
        translate(model, path, make(texts[:20]))
        small, large = make(texts), make(10 * texts)
        # The small file is timed ten times, around the large one, so both meet the same machine.
        runs = [translate(model, path, each) for each in (*[small] * 5, large, *[small] * 5)]
        _, handling, seconds = runs.pop(5)
        growth = seconds / mean(each[2] for each in runs)
        row(
            suffix,
            f"{handling / seconds:.0%}",
            growth,
            peak(model, path, large) / peak(model, path, small),
        )


if __name__ == "__main__":
    bundled = LoadedModel(None)
    warm_up(bundled)
    gc.freeze()  # as the service does
    {"check": check, "scale": scale}[sys.argv[1]](bundled, sys.argv[2])
