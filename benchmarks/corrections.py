"""What 100,000 corrections cost, and how soon a replica has a new one. Needs PostgreSQL.

python -m benchmarks.corrections PAIRS CORPUS...

The corrections are the corpora's pairs, and terms cut out of them. PAIRS are what is translated.
One server has them and one has no database, and the two take turns.
"""

import argparse
import itertools
import random
import re
import time
from pathlib import Path
from statistics import median

import psycopg
from benchmarks.common import row, timed
from benchmarks.interfaces import poster, proportional_megabytes
from tests.servers import Postgres, Server

from tiaoxu.formats.pairs import read_test_pairs
from tiaoxu.service.corrections.database import Database
from tiaoxu.text.tokens import HAN

STORED = 100_000
TERMS = 20_000
KEY = "editor"


def corrections(corpora, lines):
    """None applies to the lines, so that both servers do the same search."""
    generator = random.Random(0)
    text = "\n".join(lines)
    pairs = [pair for path in corpora for pair in read_test_pairs(path) if pair[0] not in text]
    generator.shuffle(pairs)
    runs = (re.findall(f"[{HAN}]{{{generator.randint(2, 8)}}}", zh) for zh, _ in pairs)
    terms = dict.fromkeys(each[0] for each in runs if each and each[0] not in text)
    found = [("term", term, "a term") for term in itertools.islice(terms, TERMS)]
    found += [("sentence", *pair) for pair in pairs[: STORED - len(found)]]
    assert len(found) == STORED, "name more corpora"
    return found


def fill(url, rows):
    Database(url).close()
    with psycopg.connect(url) as connection:
        with connection.cursor().copy("COPY tiaoxu_corrections FROM STDIN") as copy:
            for number, each in enumerate(rows, 1):
                copy.write_row([number, *each, "2027-01-01", number])
        connection.execute("UPDATE tiaoxu_state SET revision = %s", [len(rows)])


def compare(servers, name, texts):
    posts = [poster(server) for server in servers]
    seconds = [0.0, 0.0]
    for number, text in enumerate(texts):
        for side in (0, 1) if number % 2 else (1, 0):
            seconds[side] += timed(lambda side=side, text=text: posts[side](text))[1]
    row(name, *(f"{1000 * each / len(texts):.2f} ms" for each in seconds), seconds[1] / seconds[0])


def delays(writer, reader, count):
    """How long each new sentence takes to save, and then to reach the reader."""
    post = poster(reader)
    for number in range(count):
        chinese, english = f"这是新的句子{chr(0x5000 + number)}", "A new sentence"
        _, saving = timed(
            lambda q=chinese, s=english: writer.post("/suggest", q=q, s=s, api_key=KEY)
        )
        start = time.perf_counter()
        while english.encode() not in post(chinese):
            time.sleep(0.005)
        yield saving, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("corpora", type=Path, nargs="+")
    arguments = parser.parse_args()
    lines = [chinese for chinese, _ in read_test_pairs(arguments.pairs)]
    inputs = {
        "word": [line[:2] for line in lines] * 3,
        "short sentence": [line[:12] + "。" for line in lines] * 2,
        "sentence": lines,
        "100 sentences": [
            "\n".join(each) for each in itertools.batched(lines * 3, 100, strict=False)
        ],
    }
    with Postgres() as postgres:
        fill(postgres.url, corrections(arguments.corpora, lines))
        common = {"workers": 1, "no_cache": True, "keep_alive_seconds": 600}
        shared = common | {"database": postgres.url, "editor_keys": KEY}
        with Server(**common) as plain, Server(**shared) as full:
            row("request", "none", f"{STORED:,}", "ratio")
            compare([plain, full], "warming up", lines)
            for name, texts in inputs.items():
                compare([plain, full], name, texts)
            row("memory", *(f"{proportional_megabytes(each):.0f} MB" for each in (plain, full)))
            replica = Server(**shared)
            print(f"a replica starts in {timed(replica.__enter__)[1]:.0f} s")
            try:
                saving, following = zip(*delays(full, replica, 100), strict=True)
            finally:
                replica.__exit__()
    for name, seconds in (("saving", saving), ("until the other replica has it", following)):
        print(f"{name}: median {1000 * median(seconds):.0f} ms, most {1000 * max(seconds):.0f} ms")


if __name__ == "__main__":
    main()
