"""Redis in each of its forms, damaged caches, and the files in docker/."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import mock_open, patch

import pytest
import yaml
from prometheus_client import generate_latest

import toy
from servers import Redis, Server, needs, needs_redis, redis_cluster, wait_until
from tiaoxu import ModelError, TiaoxuError, Translator
from tiaoxu.model.bundle import Bundle
from tiaoxu.service.metrics import Metrics
from tiaoxu.service.redis_store import RedisStore
from tiaoxu.service.server import listen
from tiaoxu.service.settings import Settings
from tiaoxu.version import __version__

DOCKER = Path(__file__).parent.parent / "docker"
PROGRAMS = [pytest.param(name, marks=needs(name)) for name in ("redis-server", "valkey-server")]
ENTRIES = {b"%d" % number: b"value %d" % number for number in range(50)}


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("redis://:s3cr/et9@127.0.0.1:1", "%2F"),
        ("redis://s3cr/et9@127.0.0.1:1", "%2F"),
        ("redis://:s3cr#et9@127.0.0.1:1", "%23"),
        ("http://:s3cret9@127.0.0.1:1", "expected redis://"),
        ("redis://:s3cret9@127.0.0.1:1?timeout=5", "TIAOXU_REDIS_TIMEOUT"),
        ("redis://:s3cret9@127.0.0.1:1?ssl=false", "rediss://"),
        ("redis://:s3cret9@127.0.0.1:1?decode_responses=true", "does not take"),
    ],
)
def test_a_url_that_cannot_work_is_refused_at_start_with_no_secret(url, message):
    status, _, messages = toy.command("serve", "--redis-url", url)
    assert (status, messages.count("\n"), message in messages) == (2, 1, True), messages
    assert not re.search("s3cr|et9", messages)


@pytest.mark.parametrize("program", PROGRAMS)
def test_one_server_and_a_cluster_both_keep_values(program):
    with Redis(program=program) as alone, redis_cluster(program) as nodes:
        for url in (alone.url, nodes[0].url):
            store = RedisStore(url.replace("redis", program.removesuffix("-server")), 2, 60)
            store.put(ENTRIES)
            assert (store.get([*ENTRIES, b"absent"]), store.problem) == (
                [*ENTRIES.values(), None],
                None,
            )
        assert all(node.client.dbsize() for node in nodes)
        nodes[1].__exit__()
        assert (store.get(list(ENTRIES)), store.problem) == ([None] * 50, "unreachable")


@needs_redis
def test_health_says_that_a_replica_is_read_only(toy_model):
    with (
        Redis() as primary,
        Redis("--replicaof", "127.0.0.1", primary.port) as replica,
        Server(model=toy_model, workers=1, redis_url=replica.url, redis_timeout=2) as server,
    ):
        assert server.health()["cache"] == {
            "kind": "redis",
            "available": False,
            "problem": "read-only",
        }
        replica.client.replicaof("NO", "ONE")
        assert server.post(q="老师").is_success
        assert (server.health()["cache"]["available"], server.metric("cache_available")) == (
            True,
            1,
        )


def test_the_unspecified_ipv6_address_takes_ipv4_too():
    """Nothing listens beyond loopback here, so it is the call that is checked."""
    with (
        patch("socket.create_server", side_effect=OSError(0, "stop")) as create,
        pytest.raises(TiaoxuError, match="stop"),
    ):
        listen(Settings(host="::"))
    assert create.call_args.kwargs["dualstack_ipv6"]


def test_zeroed_bytes_in_the_unpacked_model_are_noticed(tmp_path, monkeypatch):
    monkeypatch.setenv("TIAOXU_CACHE_DIR", str(tmp_path))
    Bundle(toy.FROZEN)
    largest = max(tmp_path.rglob("*.*"), key=lambda path: path.stat().st_size)
    whole = largest.read_bytes()
    largest.write_bytes(whole[:5000] + bytes(5000) + whole[10_000:])
    Bundle(toy.FROZEN)
    assert largest.read_bytes() == whole


@pytest.mark.parametrize("keeps_the_right_one", [True, False])
def test_a_misspelt_weight_is_refused(tmp_path, toy_model, keeps_the_right_one):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    weights = manifest["decoders"]["hiero"]["weights"]["none"]
    weights["lmm"] = 1 if keeps_the_right_one else weights.pop("lm")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match=r"'lmm'; did you mean 'lm'|lack lm; is 'lmm'"):
        Translator(folder)


def test_tuning_in_place_keeps_the_old_weights(tmp_path, toy_model):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    dev = toy.write_pairs(tmp_path / "dev.tsv", toy.pairs(20, seed=9))
    assert toy.command("tune", dev, "--model", folder, "--reordering", "none")[0] == 0
    assert (folder / "manifest.1.json").read_bytes() == (toy_model / "manifest.json").read_bytes()


def test_sigterm_leaves_no_draft(tmp_path, toy_model):
    command = [*toy.TIAOXU, "translate", "--model", toy_model, "-o", tmp_path / "a.txt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as run:
        wait_until(lambda: any(tmp_path.iterdir()))
        run.send_signal(signal.SIGTERM)
        assert (run.wait(20), list(tmp_path.iterdir())) == (143, [])


def test_workers_follow_the_cgroups_quota():
    with (
        patch("os.path.exists", lambda path: path == "/sys/fs/cgroup/cpu.max"),
        patch("loky.backend.context.open", mock_open(read_data="100000 100000"), create=True),
    ):
        assert Settings().workers == 1


def test_the_pod_needs_its_keys_and_names_this_release():
    deployment, *_ = yaml.safe_load_all((DOCKER / "kubernetes.yaml").read_text())
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    (keys,) = (each for each in container["env"] if each["name"] == "TIAOXU_API_KEYS")
    assert not keys["valueFrom"]["secretKeyRef"].get("optional")
    assert container["image"] == f"tiaoxu:{__version__}"


def test_the_images_health_check_ignores_a_proxy(toy_model):
    (check,) = re.findall(r'CMD (\["python".*)', (DOCKER / "Dockerfile").read_text())
    command = [sys.executable, *json.loads(check)[1:]]
    with Server(model=toy_model, workers=1, drain_seconds=3) as server:
        variables = os.environ | {
            "TIAOXU_PORT": str(server.port),
            "http_proxy": "http://127.0.0.1:1",
            "no_proxy": "",
        }
        assert subprocess.run(command, env=variables).returncode == 0
        server.process.terminate()
        wait_until(lambda: server.health()["status"] == "draining")
        assert subprocess.run(command, env=variables).returncode == 1


def queries():
    panels = json.loads((DOCKER / "dashboard.json").read_text())["panels"]
    return [
        target["expr"].replace("$__rate_interval", "5m")
        for each in panels
        for target in each["targets"]
    ]


def test_the_alerts_and_the_dashboard_name_real_metrics():
    exported = re.findall(r"# TYPE (\w+)", generate_latest(Metrics().registry).decode())
    used = re.findall(r"tiaoxu_\w+", " ".join([*queries(), (DOCKER / "alerts.yaml").read_text()]))
    assert {name.removesuffix("_bucket") for name in used} <= {*exported}


@needs("promtool")
def test_promtool_accepts_every_query_and_an_alert_fires(tmp_path):
    rules = [{"record": f"panel{number}", "expr": query} for number, query in enumerate(queries())]
    (tmp_path / "panels.yaml").write_text(
        yaml.safe_dump({"groups": [{"name": "a", "rules": rules}]})
    )
    subprocess.run(
        ["promtool", "check", "rules", DOCKER / "alerts.yaml", tmp_path / "panels.yaml"], check=True
    )
    fired = {
        "exp_labels": {"severity": "warning", "instance": "a"},
        "exp_annotations": {"summary": "a cannot use Redis"},
    }
    trial = {
        "interval": "1m",
        "input_series": [{"series": 'tiaoxu_cache_available{instance="a"}', "values": "1 0+0x20"}],
        "alert_rule_test": [
            {"eval_time": time, "alertname": "TiaoxuCacheUnavailable", "exp_alerts": alerts}
            for time, alerts in (("5m", []), ("15m", [fired]))
        ],
    }
    (tmp_path / "trial.yaml").write_text(
        yaml.safe_dump({"rule_files": [str(DOCKER / "alerts.yaml")], "tests": [trial]})
    )
    subprocess.run(["promtool", "test", "rules", tmp_path / "trial.yaml"], check=True)
