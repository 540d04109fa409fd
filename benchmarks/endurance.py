"""The service under strain, on loopback. Needs redis-server, and nginx for `replicas`.

python -m benchmarks.endurance {costliest,overload,sockets,replicas,memory,extremes} PAIRS
"""

import argparse
import http.client
import itertools
import json
import random
import select
import socket
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from benchmarks.common import timed
from benchmarks.interfaces import poster, proportional_megabytes
from tests.servers import Redis, Server, free_port, wait_until

from tiaoxu import Translator
from tiaoxu.decoders.specs import SYSTEMS
from tiaoxu.formats.pairs import read_test_pairs

CHOICES = [system._asdict() for system in SYSTEMS]
NGINX = """
daemon off; pid {folder}/pid; error_log {folder}/errors; events {{}}
http {{
    access_log off; client_body_temp_path {folder}; proxy_temp_path {folder};
    upstream tiaoxu {{
        server 127.0.0.1:{first} max_fails=0; server 127.0.0.1:{second} max_fails=0;
    }}
    server {{
        listen 127.0.0.1:{port};
        proxy_next_upstream error http_503 non_idempotent;
        location / {{ proxy_pass http://tiaoxu; }}
    }}
}}
"""


def ask(port, method, route, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=90)
    try:
        connection.request(method, route, body)
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read()), reply.getheader("retry-after")
    finally:
        connection.close()


def outcome(port, text, expected, **options):
    try:
        status, body, retry = ask(port, "POST", "/translate", json.dumps({"q": text, **options}))
    except (OSError, ValueError, http.client.HTTPException) as error:
        return f"BROKEN: {type(error).__name__}"
    if status == 200:
        return "right" if body["translatedText"] == expected else "WRONG"
    clean = "error" in body and (status == 504 or (status in (429, 503) and retry))
    return f"refused {status}" if clean else f"UNCLEAN {status}"


def watch(port, seconds):
    """The slowest liveness probe. It runs in its own process, clear of the clients' threads."""
    waits = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        waits.append(timed(lambda: ask(port, "GET", "/health/live"))[1])
        time.sleep(0.1)
    return max(waits)


def overload(lines):
    """Twice the requests that it can serve, while a worker dies every 7 s and Redis every 20 s,
    until the model has been reloaded ten times."""
    rng = random.Random(0)
    translator = Translator()
    texts = [rng.sample(lines, 100) for _ in SYSTEMS]
    known = [
        dict(zip(own, translator.translate(own, **options), strict=True))
        for own, options in zip(texts, CHOICES, strict=True)
    ]

    def request(port):
        number = rng.randrange(len(CHOICES))
        chosen = rng.sample(texts[number], 5)
        return outcome(
            port, "\n".join(chosen), "\n".join(map(known[number].get, chosen)), **CHOICES[number]
        )

    with (
        Redis() as redis,
        Server(redis_url=redis.url, cache_seconds=1) as server,
        ThreadPoolExecutor(400) as pool,
        ProcessPoolExecutor(1) as prober,
    ):
        prober.submit(watch, server.port, 0.1).result()  # forks before there are threads
        _, spent = timed(lambda: list(pool.map(request, [server.port] * 200)))
        rate = 2 * 200 / spent
        start = time.monotonic()
        sent = []

        reloading = pool.submit(lambda: Counter(server.reload() for _ in range(10)))

        def damage():
            for second in itertools.count(1):
                time.sleep(max(start + second - time.monotonic(), 0))
                if second % 7 == 0:
                    with suppress(psutil.NoSuchProcess, IndexError):
                        rng.choice(server.workers()).kill()
                if second % 10 == 0:
                    (redis.__exit__ if second % 20 else redis.__enter__)()
                if second % 20 == 0 and reloading.done():
                    return

        watching = prober.submit(watch, server.port, 100)
        damaging = pool.submit(damage)
        while not damaging.done():
            time.sleep(max(start + len(sent) / rate - time.monotonic(), 0))
            sent.append(pool.submit(request, server.port))
        print(f"{rate:.0f} requests/s for {time.monotonic() - start:.0f} s")
        print(dict(Counter(each.result() for each in sent)), f"reloads: {dict(reloading.result())}")
        damaging.result()
        wait_until(
            lambda: request(server.port) == "right" and server.health()["cache"]["available"]
        )
        print(f"slowest /health/live: {1000 * watching.result():.0f} ms")
        print(f"afterwards: {server.health()}")
        print(f"workers replaced: {server.metric('worker_restarts_total'):.0f}")


def sockets(_):
    """400 unfinished headers of 1 MB, and then 1,030 idle sockets."""
    unfinished = b"GET / HTTP/1.1\r\na: " + b"b" * 1_000_000
    with Server() as server:
        process = psutil.Process(server.process.pid)
        for count, sent in ((400, unfinished), (1030, b"")):
            with ExitStack() as opened:
                before = process.memory_info().rss
                for _ in range(count):
                    connection = opened.enter_context(
                        socket.create_connection(("127.0.0.1", server.port))
                    )
                    with suppress(ConnectionError):
                        connection.sendall(sent)
                grown = (process.memory_info().rss - before) / 1e6
                status = server.post(q="好").status_code
                _, seconds = timed(lambda: wait_until(lambda: len(process.net_connections()) < 5))
                print(f"{count}: {grown:+.0f} MB, status {status}, all closed in {seconds:.0f} s")
        print(f"log: {len(server.log()):,} bytes")


def replicas(lines):
    """Two replicas on one Redis behind nginx, while one is drained and restarted."""
    expected = Translator().translate(lines)
    port = free_port()
    running = True

    def client(seed):
        rng = random.Random(seed)
        outcomes = Counter()
        deadline = time.monotonic() + 120
        while running and time.monotonic() < deadline:
            number = rng.randrange(len(lines))
            outcomes[outcome(port, lines[number], expected[number])] += 1
        return outcomes

    with Redis() as redis, tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        settings = {"workers": 1, "redis_url": redis.url}
        with Server(**settings) as steady, Server(**settings) as restarted:
            config = NGINX.format(
                folder=folder, port=port, first=steady.port, second=restarted.port
            )
            Path(folder, "nginx.conf").write_text(config)
            nginx = subprocess.Popen(["nginx", "-c", f"{folder}/nginx.conf"])
            try:
                wait_until(lambda: outcome(port, lines[0], expected[0]) == "right")
                clients = [pool.submit(client, seed) for seed in range(6)]
                time.sleep(3)
                restarted.process.terminate()
                restarted.process.wait()
                with Server(restarted.port, **settings) as again:
                    time.sleep(3)
                    running = False
                    print(dict(sum((each.result() for each in clients), Counter())))
                    served = again.metric("requests_total", route="/translate", status="200")
                    print(f"served by the restarted replica: {served:.0f}")
            finally:
                running = False
                nginx.terminate()
                nginx.wait()


def memory(lines):
    """Requests full of new words: 110,000 to fill the bounded caches, and then 50,000. After
    each 10,000: all its memory, and what the server and each worker have of their own."""
    rng = random.Random(0)

    def send(server, count):
        post = poster(server)
        for _ in range(count):
            novel = "".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(6))
            post(f"{rng.choice(lines)[:4]}{novel}id{rng.getrandbits(40):x}", **rng.choice(CHOICES))

    with Server() as server, ThreadPoolExecutor() as pool:
        for _ in range(16):
            list(pool.map(send, [server] * 4, [2500] * 4))
            time.sleep(1)
            own = [
                own_megabytes(each)
                for each in (psutil.Process(server.process.pid), *server.workers())
            ]
            print(f"{proportional_megabytes(server):.0f} MB; own: {[*map(round, own)]}", flush=True)


def probe(port, lines, seconds):
    """The times of short requests, one after another, each with a probe of liveness."""
    rng = random.Random()  # so that each call has other texts, which are not in the cache
    waits = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        body = json.dumps({"q": rng.choice(lines), **rng.choice(CHOICES)})
        (status, *_), short = timed(partial(ask, port, "POST", "/translate", body))
        assert status == 200
        waits.append((short, timed(partial(ask, port, "GET", "/health/live"))[1]))
        time.sleep(0.05)
    return waits


def costly_requests(lines):
    """Each is at one or more of the limits."""
    document = "\n".join(lines * 10)[:100_000]
    unbroken = "".join(filter(str.isalpha, document * 2))[:100_000]
    widest = {"beam": 2000, "alternatives": 100}
    terms = {f"{unbroken[place : place + 490]}{place}": "a" * 20 for place in range(1300)}
    requests = [
        ("/translate", {"q": unbroken[:7000], "beam": 2000, "parses": 100}),
        ("/explain", {"q": document}),
        ("/explain", {"q": unbroken[:1980], **widest}),
        ("/translate", {"q": document[:20_000], "alternatives": 100, "confidence": True}),
        ("/translate", {"q": f"{{n, plural, other {{{document[:99_000]}}}}}"}),
        ("/translate", {"q": lines[0], "glossary": terms}),
        ("/explain", {"q": "的" * 60, "expected": "of the " * 200}),
        ("/translate", {"q": f"<b>{document[:99_990]}</b>", "format": "html"}),
        ("/explain", {"q": f"<b>{document[:45_000]}</b>", "format": "html"}),
        ("/translate", {"q": "上的是在有了一个中和" * 200, "decoder": "forest", **widest}),
        *(("/translate", {"q": unbroken[:90_000], **widest, **options}) for options in CHOICES),
    ]
    return [(route, json.dumps(fields, ensure_ascii=False).encode()) for route, fields in requests]


def own_megabytes(process):
    """What it shares with no other process, the model's mapped files aside."""
    return sum(part.private_dirty for part in process.memory_maps()) / 1e6


def strain(server, lines):
    """Four copies of each costly request, until one is answered. Explanations and uncut texts take
    the most memory at their end, so they get the whole deadline; the others get 10 s."""
    statuses = Counter()
    for route, body in costly_requests(lines):
        with ExitStack() as opened:
            copies = [http.client.HTTPConnection("127.0.0.1", server.port) for _ in range(4)]
            for connection in copies:
                opened.enter_context(closing(connection)).request("POST", route, body)
            by_socket = {connection.sock: connection for connection in copies}
            ready, _, _ = select.select(
                by_socket, [], [], 65 if route == "/explain" or b"<b>" in body else 10
            )
            reply = ready and by_socket[ready[0]].getresponse()
            statuses[reply.status if reply and reply.read() else "given up"] += 1
    return statuses


def costliest(lines):
    """Short requests and probes of liveness, while the costliest requests run."""
    short = [line for line in lines if len(line) <= 40]
    with Server() as server, ProcessPoolExecutor(1) as prober, ThreadPoolExecutor() as pool:
        prober.submit(probe, server.port, short, 20).result()  # brings every table into memory
        straining = pool.submit(strain, server, lines)
        probed = []
        peak = 0.0
        while not straining.done():
            probing = prober.submit(probe, server.port, short, 5)
            while wait([probing], timeout=0.25).not_done:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, proportional_megabytes(server))
            probed += probing.result()
        print(f"costly requests: {dict(straining.result())}")
        for name, waits in zip(("short", "live"), zip(*probed, strict=True), strict=True):
            median, high, most = (1000 * each for each in np.quantile(waits, [0.5, 0.99, 1]))
            print(f"{len(waits)} {name}: median {median:.0f}, 99% {high:.0f}, most {most:.0f} ms")
        wait_until(lambda: not server.health()["workers"]["busy"] and server.is_whole())
        time.sleep(2)
        wait_until(server.is_whole)
        own = [round(own_megabytes(each)) for each in server.workers()]
        print(f"peak {peak:.0f} MB; afterwards each worker has {own} MB of its own")
        print(f"workers replaced: {server.metric('worker_restarts_total'):.0f}")


def extremes(lines):
    """Requests at the limits, alone and combined: the status, the time and the peak memory."""
    document = "\n".join(lines * 10)[:100_000]
    unbroken = "".join(filter(str.isalpha, document * 2))[:100_000]
    costly = {"beam": 2000, "alternatives": 100}
    requests = {
        "100,000 characters": ("/translate", {"q": document}),
        "the same, explained": ("/explain", {"q": document}),
        "with no punctuation": ("/translate", {"q": unbroken}),
        "of one common word": ("/translate", {"q": "的" * 100_000}),
        "in one inline tag": ("/translate", {"q": f"<b>{document[:99_990]}</b>", "format": "html"}),
        "with all else at its limit": ("/translate", {"q": unbroken, **costly}),
        "explained at every limit": ("/explain", {"q": unbroken[:1980], **costly}),
    }
    with Server(no_cache=True) as server, ThreadPoolExecutor() as pool:
        for name, (route, fields) in requests.items():
            reply = pool.submit(timed, partial(server.post, route, **fields))
            peak = 0.0
            while not wait([reply], timeout=0.25).done:
                peak = max(peak, proportional_megabytes(server))
            answer, seconds = reply.result()
            print(f"{name}: {answer.status_code} in {seconds:.1f} s, {peak:.0f} MB", flush=True)


def main():
    trials = {
        trial.__name__: trial
        for trial in (costliest, overload, sockets, replicas, memory, extremes)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("pairs", type=Path)
    arguments = parser.parse_args()
    trials[arguments.trial]([chinese for chinese, _ in read_test_pairs(arguments.pairs)])


if __name__ == "__main__":
    main()
