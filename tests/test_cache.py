import random
import shutil
import signal

import pytest

import toy
from servers import Redis, Server, needs_redis, wait_until
from tiaoxu import Translator
from tiaoxu.engine.cache import MemoryStore
from tiaoxu.engine.counts import Count
from tiaoxu.engine.model import LoadedModel
from tiaoxu.job import Job
from tiaoxu.model.bundle import read_manifest, write_manifest
from tiaoxu.model.manifest import SystemName
from tiaoxu.options import Options

REQUESTS = [
    (
        "/translate",
        {
            "q": ["今天天气很好，我们去公园。", "我们去公园。他有12本书，今天天气很好，"],
            "alternatives": 3,
        },
    ),
    ("/explain", {"q": "他有%d本书，欧阳鬻鑫不同意。", "alternatives": 2}),
    (
        "/translate",
        {
            "q": "<p>请打开<b>云盒</b>，然后保存。</p>",
            "format": "html",
            "glossary": {"云盒": "CloudBox"},
        },
    ),
]


def replies(server):
    return [server.post(route, **fields).raise_for_status().content for route, fields in REQUESTS]


def test_a_warm_cache_never_changes_an_answer(bundled):
    rng, cached = random.Random(0), Translator()
    clauses = [
        "他有12本书",
        "他有%s本书",
        "他有34本书",
        "请打开云盒",
        "请打开<b>云盒</b>",
        "请<i>打开云盒</i>",
        "张雄来了",
        "李鬻来了",
    ]
    for _ in range(300):
        text = "，".join(rng.choices(clauses, k=rng.randint(1, 3))) + rng.choice("。？")
        options = {
            "beam": rng.choice([1, 30]),
            "alternatives": rng.choice([0, 2]),
            "format": rng.choice(["text", "html"]),
            "glossary": rng.choice(
                [None, {"云盒": "CloudBox"}, {"云盒": "SkyCase"}, {"云盒": "box"}]
            ),
        }
        assert cached.explain(text, **options) == bundled.explain(text, **options)


def counts_of(model, store, text):
    job = Job.create(model, Options(), store=store)
    job.translate(text)
    return job.executor.counts


def test_known_clauses_are_hits_in_a_new_sentence_with_new_numbers():
    model = LoadedModel(toy.FROZEN)
    store = MemoryStore()
    counts_of(model, store, "他有12本书，我们去公园。今天天气很好，他不去。")
    counts = counts_of(model, store, "今天天气很好，他有345本书，他不去。")
    assert counts[Count.CLAUSE_HIT] == 3
    assert counts[Count.CLAUSE_MISS] == 0
    assert counts[Count.SENTENCE_MISS] == 1


def test_other_weights_share_no_entries(toy_model, tmp_path):
    copy = shutil.copytree(toy_model, tmp_path / "model")
    manifest = read_manifest(copy)
    system = SystemName("hiero", "none")
    write_manifest(copy, manifest.with_weights(system, manifest.weights(system) | {"swaps": -9.0}))
    store = MemoryStore()
    hits = [
        counts_of(LoadedModel(folder), store, "老师喜欢苹果。")[Count.CLAUSE_HIT]
        for folder in (toy_model, copy, toy_model)
    ]
    assert hits == [0, 0, 1]


def test_the_memory_store_drops_the_least_recently_used():
    store = MemoryStore(capacity=2500)
    store.put({b"a": bytes(1000), b"b": bytes(1000)})
    store.get([b"a"])
    store.put({b"c": bytes(1000)})
    assert [value is not None for value in store.get([b"a", b"b", b"c"])] == [True, False, True]


@pytest.fixture(scope="module")
def uncached():
    with Server(workers=1, no_cache=True) as server:
        return replies(server)


@needs_redis
def test_replies_are_the_same_bytes_whatever_happens_to_redis(uncached):
    def misses_in_a_round():
        before = server.metric("cache_misses_total")
        assert replies(server) == uncached
        return server.metric("cache_misses_total") - before

    with Redis() as redis, Server(workers=1, redis_url=redis.url, redis_timeout=1) as server:
        cold = misses_in_a_round()
        redis.client.config_resetstat()
        assert (cold > 0, misses_in_a_round()) == (True, 0)
        assert redis.client.info("commandstats")["cmdstat_mget"]["calls"] == len(REQUESTS)

        keys = redis.client.keys()
        assert all(redis.client.ttl(key) > 0 for key in keys)
        values = redis.client.mget(keys)
        for spoilt in ([v[:-9] for v in values], [b""] * len(keys), values[1:] + values[:1]):
            redis.client.mset(dict(zip(keys, spoilt, strict=True)))
            assert (misses_in_a_round(), misses_in_a_round()) == (cold, 0)

        redis.client.flushall()
        redis.client.config_set("maxmemory", 1)
        assert min(misses_in_a_round(), misses_in_a_round()) >= cold
        redis.client.config_set("maxmemory", 0)

        redis.process.send_signal(signal.SIGSTOP)
        assert min(misses_in_a_round(), misses_in_a_round()) >= cold
        assert server.log().count("Redis failed") == 1  # it was waited for once
        redis.__exit__()
        assert misses_in_a_round() >= cold
        assert server.health()["cache"] == {"kind": "redis", "available": False}

        with redis:
            wait_until(lambda: misses_in_a_round() == 0)
            with Server(workers=1, redis_url=redis.url, redis_timeout=1) as replica:
                assert (replies(replica), replica.metric("cache_misses_total")) == (uncached, 0)
