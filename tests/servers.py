"""A real Tiaoxu server, a real Redis and a real PostgreSQL, on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import psycopg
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
        except httpx.TransportError, redis.ConnectionError, psycopg.OperationalError:
            pass
        time.sleep(0.02)
    raise TimeoutError(f"{condition} did not come true in {seconds} s")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def is_compiling(process):
    """Whether it is one of the helpers of a first start. One that is ending has no command."""
    try:
        return "tiaoxu.warming" in (process.cmdline() or ["tiaoxu.warming"])
    except psutil.NoSuchProcess:
        return False


class Server:
    """`settings` become `TIAOXU_` variables. Its default database is under `data_home`.
    Unless it is `eager`, entering waits until all its kernels are compiled."""

    def __init__(self, port=None, data_home=None, eager=False, **settings):
        self._eager = eager
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        settings = {"workers": 2, "port": self.port} | settings
        variables = {f"TIAOXU_{name.upper()}": str(value) for name, value in settings.items()}
        variables["XDG_DATA_HOME"] = str(data_home or self._folder.name)
        with self._log.open("wb") as log:
            command = [sys.executable, "-m", "tiaoxu", "serve"]
            self.process = subprocess.Popen(command, env=os.environ | variables, stderr=log)
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __enter__(self):
        try:
            wait_until(lambda: self.process.poll() is not None or self.is_whole(), 300)
            assert self.process.poll() is None, self.log()
            wait_until(lambda: self._eager or not self.helpers(), 600)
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

    def helpers(self):
        return [*filter(is_compiling, psutil.Process(self.process.pid).children(recursive=True))]

    def workers(self):
        return [
            worker
            for child in psutil.Process(self.process.pid).children()
            for worker in child.children()
            if not is_compiling(worker)
        ]

    def reload(self):
        """Returns how it went."""
        before = self.metric("reloads_total")
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.metric("reloads_total") > before, 120)
        return self.health()["reload"]

    def metric(self, name, /, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value
            for s in samples
            if s.name == f"tiaoxu_{name}" and labels.items() <= s.labels.items()
        )

    def log(self):
        return self._log.read_text()


def needs(program):
    """CI has every program, so there a missing one is a failure."""
    missing = not shutil.which(program) and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"no {program}")


class Redis:
    def __init__(self, *options, program="redis-server"):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url)
        own = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._command = [program, *own, *map(str, options)]

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.process = subprocess.Popen(
            self._command, stdout=subprocess.DEVNULL, cwd=self._folder.name
        )
        wait_until(self.client.ping)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()


@contextmanager
def redis_cluster(program):
    """Two servers, each with half of the slots."""
    buses = free_port(), free_port()
    one, two = (
        Redis("--cluster-enabled", "yes", "--cluster-port", bus, program=program) for bus in buses
    )
    with one, two:
        one.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 8191)
        two.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 8192, 16383)
        one.client.execute_command("CLUSTER", "MEET", "127.0.0.1", two.port, buses[1])
        for each in (one, two):
            wait_until(
                lambda each=each: (
                    "cluster_state:ok" in str(each.client.execute_command("CLUSTER", "INFO"))
                )
            )
        yield one, two


needs_redis = needs("redis-server")


def _postgres_program(name):
    """Debian keeps them off the path."""
    return shutil.which(name) or max(
        Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None
    )


class Postgres:
    def __init__(self):
        self.port = free_port()
        self.url = f"postgresql://team:sesame@127.0.0.1:{self.port}/postgres"

    def _run(self, name, *arguments, **options):
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        command = [_postgres_program(name), "-D", self._data, *arguments]
        return subprocess.Popen(command, user=user, cwd="/", stdout=subprocess.DEVNULL, **options)

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        if os.geteuid() == 0:
            shutil.chown(self._folder.name, "nobody")
        self._data = Path(self._folder.name, "data")
        password = Path(self._folder.name, "password")
        password.write_text("sesame")
        options = "--username=team --auth=scram-sha-256 --encoding=UTF8 --no-sync --no-locale"
        assert self._run("initdb", *options.split(), f"--pwfile={password}").wait() == 0
        self.start()
        return self

    def start(self):
        options = "-h", "127.0.0.1", "-p", str(self.port), "-k", ""
        self.process = self._run("postgres", *options, stderr=subprocess.DEVNULL)
        wait_until(lambda: self.execute("SELECT 1"))

    def stop(self):
        """At once, as in a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    def new_database(self):
        """The URL of an empty one."""
        name = f"d{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url.removesuffix("postgres") + name

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()


needs_postgres = needs(str(_postgres_program("initdb") or "PostgreSQL"))
