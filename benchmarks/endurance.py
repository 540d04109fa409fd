"""The service under strain, on loopback. Needs redis-server, and nginx for `replicas`.

python -m benchmarks.endurance {overload,replicas,memory,extremes} PAIRS
"""

import argparse
import http.client
import json
import random
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

from benchmarks.common import timed
from benchmarks.interfaces import poster, proportional_megabytes
from tests.servers import Redis, Server, free_port, wait_until

from tiaoxu import Translator
from tiaoxu.formats.pairs import read_test_pairs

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


def outcome(port, text, expected):
    try:
        status, body, retry = ask(port, "POST", "/translate", json.dumps({"q": text}))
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


def overload(lines, seconds=120):
    """Twice the requests that it can serve, while a worker dies every 7 s and Redis every 20 s."""
    rng = random.Random(0)
    by_line = dict(zip(lines, Translator().translate(lines), strict=True))

    def request(port):
        chosen = rng.sample(lines, 20)
        return outcome(port, "\n".join(chosen), "\n".join(map(by_line.get, chosen)))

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

        def damage():
            for second in range(1, seconds):
                time.sleep(max(start + second - time.monotonic(), 0))
                if second % 7 == 0:
                    rng.choice(server.workers()).kill()
                if second % 10 == 0:
                    (redis.__exit__ if second % 20 else redis.__enter__)()
            redis.__enter__()

        watching = prober.submit(watch, server.port, seconds)
        damaging = pool.submit(damage)
        for number in range(int(rate * seconds)):
            time.sleep(max(start + number / rate - time.monotonic(), 0))
            sent.append(pool.submit(request, server.port))
        print(f"{rate:.0f} requests/s: {dict(Counter(each.result() for each in sent))}")
        damaging.result()
        wait_until(
            lambda: request(server.port) == "right" and server.health()["cache"]["available"]
        )
        print(f"slowest /health/live: {1000 * watching.result():.0f} ms")
        print(f"afterwards: {server.health()}")
        print(f"workers replaced: {server.metric('worker_restarts_total'):.0f}")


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
    """Requests full of new words: 20,000 to fill the bounded caches, and then 50,000."""
    rng = random.Random(0)

    def send(server, count):
        post = poster(server)
        for _ in range(count):
            novel = "".join(chr(rng.randrange(0x4E00, 0x9FA5)) for _ in range(6))
            post(f"{rng.choice(lines)[:4]}{novel}id{rng.getrandbits(40):x}")

    with Server() as server, ThreadPoolExecutor() as pool:
        sizes = []
        for count in (20_000, 50_000):
            list(pool.map(send, [server] * 4, [count // 4] * 4))
            sizes.append(proportional_megabytes(server))
    print(f"{sizes[0]:.0f} MB, then {sizes[1]:.0f} MB: {sizes[1] / sizes[0] - 1:+.1%}")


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
    trials = {trial.__name__: trial for trial in (overload, replicas, memory, extremes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("pairs", type=Path)
    arguments = parser.parse_args()
    trials[arguments.trial]([chinese for chinese, _ in read_test_pairs(arguments.pairs)])


if __name__ == "__main__":
    main()
