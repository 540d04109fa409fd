"""A real Tiaoxu server and a real Redis, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if outcome := condition():
                return outcome
        except httpx.TransportError, redis.ConnectionError:
            pass
        time.sleep(0.02)
    raise TimeoutError(f"{condition} did not come true in {seconds} s")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server:
    """`settings` become `TIAOXU_` variables."""

    def __init__(self, port=None, **settings):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        settings = {"workers": 2, "port": self.port} | settings
        variables = {f"TIAOXU_{name.upper()}": str(value) for name, value in settings.items()}
        with self._log.open("wb") as log:
            command = [sys.executable, "-m", "tiaoxu", "serve"]
            self.process = subprocess.Popen(command, env=os.environ | variables, stderr=log)
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __enter__(self):
        try:
            wait_until(lambda: self.process.poll() is not None or self.is_whole(), 300)
            assert self.process.poll() is None, self.log()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.wait(90)
        self._folder.cleanup()

    def health(self):
        return self.http.get("/health").json()

    def is_whole(self):
        workers = self.health()["workers"]
        return workers["running"] == workers["wanted"]

    def post(self, route="/translate", **fields):
        return self.http.post(
            route, content=json.dumps(fields), headers={"content-type": "application/json"}
        )

    def workers(self):
        return [
            worker
            for child in psutil.Process(self.process.pid).children()
            for worker in child.children()
        ]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value
            for s in samples
            if s.name == f"tiaoxu_{name}" and labels.items() <= s.labels.items()
        )

    def log(self):
        return self._log.read_text()


class Redis:
    installed = shutil.which("redis-server") is not None

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url)

    def __enter__(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(self.client.ping)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


needs_redis = pytest.mark.skipif(
    not Redis.installed and not os.environ.get("CI"), reason="no redis-server"
)
