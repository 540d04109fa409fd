"""The bundled model through the library, the command line and HTTP, and what a worker costs.

python -m benchmarks.interfaces PAIRS [--decoders | --first-start]

`--decoders` times every decoder, with `quality: fast`. `--first-start` times each interface from an
empty cache folder.
"""

import argparse
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from benchmarks.common import row, timed
from tests.servers import Server

from tiaoxu import Translator
from tiaoxu.decoders.specs import DECODERS
from tiaoxu.formats.pairs import read_test_pairs


def poster(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)

    def post(text, route="/translate", **options):
        connection.request("POST", route, json.dumps({"q": text, **options}))
        reply = connection.getresponse()
        assert reply.status == 200
        return reply.read()

    return post


def typical(translate, texts):
    return median(timed(lambda text=text: translate(text))[1] for text in texts)


def proportional_megabytes(server):
    family = psutil.Process(server.process.pid)
    return sum(p.memory_full_info().pss for p in (family, *family.children(recursive=True))) / 1e6


def command_line(text, *options):
    command = [sys.executable, "-m", "tiaoxu", "translate", "--no-cache", *options]
    return timed(
        lambda: subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    )[1]


def first_start(lines):
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TIAOXU_CACHE_DIR"] = cache
        print(f"command line: {command_line(lines[0]):.0f} s")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TIAOXU_CACHE_DIR"] = cache
        start = time.perf_counter()
        with Server(eager=True) as server:
            for decoder in DECODERS:
                poster(server)(lines[0], decoder=decoder)
                print(f"HTTP, {decoder}: after {time.perf_counter() - start:.0f} s")


def every_decoder(lines):
    document = "\n".join(lines[200:400])
    unbroken = "".join(filter(str.isalpha, "".join(lines[400:])))[:1000]
    translator = Translator(cache=False)
    row("", "ms a sentence", "", "s a process", f"s for {len(document):,} characters", "", "", "s")
    row("", *["library", "HTTP", "command line"] * 2, "1,000 characters with no marks")
    with Server(workers=1, no_cache=True) as server:
        for decoder in DECODERS:
            library = partial(translator.translate, decoder=decoder, quality="fast")
            options = "--decoder", decoder, "--quality", "fast"

            def http(text, decoder=decoder):
                assert server.post(q=text, decoder=decoder, quality="fast").status_code == 200

            for translate in (library, http):
                translate("\n".join(lines[100:130]))  # brings the tables into memory
            row(
                decoder,
                *(1000 * typical(translate, lines[:100]) for translate in (library, http)),
                command_line(lines[0], *options),
                *(typical(translate, [document]) for translate in (library, http)),
                command_line(document, *options),
                typical(library, [unbroken]),
            )


def default_system(lines):
    document = "\n".join(lines)[:100_000]
    inputs = {
        "word": [line[:2] for line in lines],
        "short sentence": [line[:12] + "。" for line in lines],
        "sentence": lines[:500],
        f"{len(document):,} characters": [document] * 3,
    }
    print(f"command line, first line: {min(command_line(lines[0]) for _ in range(3)):.2f} s")
    for workers in ("1", "2"):
        seconds = command_line(document, "--workers", workers)
        print(f"command line, document, {workers} workers: {seconds:.2f} s")
    for workers in (1, 2):
        with Server(workers=workers, no_cache=True) as server:
            post = poster(server)
            for name, texts in inputs.items():
                print(f"HTTP, {workers} workers, {name}: {1000 * typical(post, texts):.2f} ms")
            explaining = typical(lambda text, post=post: post(text, "/explain"), inputs["sentence"])
            print(f"HTTP, {workers} workers, /explain of a sentence: {1000 * explaining:.2f} ms")
            print(f"HTTP, {workers} workers, memory: {proportional_megabytes(server):.0f} MB")
    translator = Translator(cache=False)  # last, so that it shares no pages with the servers
    translator.translate(document)
    for name, texts in inputs.items():
        print(f"library, {name}: {1000 * typical(translator.translate, texts):.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    for flag, run in (("--decoders", every_decoder), ("--first-start", first_start)):
        parser.add_argument(flag, dest="run", action="store_const", const=run)
    parser.set_defaults(run=default_system)
    arguments = parser.parse_args()
    arguments.run([chinese for chinese, _ in read_test_pairs(arguments.pairs)])


if __name__ == "__main__":
    main()
