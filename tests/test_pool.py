import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

import toy
from servers import Server, free_port, has_ended, wait_until
from tiaoxu.engine.model import LoadedModel
from tiaoxu.job import Job
from tiaoxu.options import Options
from tiaoxu.training import pipeline

SHORT = "今天天气很好。"
# So much work that it is still running whatever the machine's speed.
ENDLESS = {
    "q": "我们的老师在北京的大学和他的学生讨论了这个问题的原因以及可能的结果\n" * 2900,
    "beam": 2000,
}


UNCUT = {"q": ENDLESS["q"].replace("\n", "")[:7000], "beam": 2000, "parses": 100}


@pytest.fixture(scope="module")
def server():
    with Server(no_cache=True) as running:
        yield running


@pytest.fixture
def threads():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def busy(server):
    return server.health()["workers"]["busy"]


def send_without_waiting(server, **fields):
    body = httpx.Request("POST", "/", json=fields).read()
    connection = socket.create_connection(("127.0.0.1", server.port))
    connection.sendall(
        b"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
    )
    return connection


def test_a_large_request_uses_every_worker_lets_small_ones_by_and_stops_on_hang_up(server):
    workers = server.workers()
    with send_without_waiting(server, **ENDLESS):
        wait_until(lambda: busy(server) == 2 and server.metric("queue_depth") > 5)
        assert server.post(q=SHORT).is_success
        assert server.metric("queue_depth") > 0
    wait_until(lambda: busy(server) == 0)
    assert server.workers() == workers  # they stopped by themselves; a stuck one would be killed
    assert (server.metric("queue_depth"), server.metric("worker_restarts_total")) == (0, 0)


def test_a_killed_workers_request_is_tried_again(server, threads):
    expected, workers = server.post(q=SHORT).json(), server.workers()
    for worker in workers:
        worker.suspend()
    replies = [threads.submit(server.post, q=SHORT) for _ in range(5)]
    wait_until(lambda: server.health()["workers"]["requests"] == 5)
    workers[0].kill()
    workers[1].resume()
    assert [reply.result().json() for reply in replies] == [expected] * 5
    wait_until(server.is_whole)
    assert server.metric("worker_restarts_total") == 1


def test_a_request_outlives_all_workers_at_once_but_not_two_in_turn(server, threads):
    for rounds, status in ((1, 200), (2, 503)):
        reply = threads.submit(server.post, q=UNCUT["q"][:200], beam=2000, parses=100)
        for _ in range(rounds):
            wait_until(lambda: server.metric("queue_depth") == 0 and busy(server) == 1)
            time.sleep(0.2)
            restarts = server.metric("worker_restarts_total")
            for worker in server.workers():
                worker.kill()
            wait_until(lambda least=restarts + 2: server.metric("worker_restarts_total") == least)
        assert reply.result().status_code == status
        wait_until(server.is_whole)


def test_a_long_request_loses_nothing_with_its_workers(server, bundled, threads):
    text = "".join(chinese for chinese, _ in toy.pairs(500, seed=1))
    reply = threads.submit(server.post, q=text)
    wait_until(lambda: server.metric("queue_depth") > 3)
    server.workers()[0].kill()
    assert reply.result().json() == {"translatedText": bundled.translate(text)}
    wait_until(server.is_whole)


def test_large_tasks_leave_a_worker_for_ordinary_requests(server):
    with send_without_waiting(server, **UNCUT), send_without_waiting(server, **UNCUT):
        wait_until(lambda: busy(server) == 1 and server.metric("queue_depth") > 2)
        assert server.post(q=[SHORT] * 1000).is_success
        assert (busy(server), server.health()["workers"]["requests"]) == (1, 2)
    wait_until(lambda: busy(server) == 0 and server.is_whole())


def test_a_short_request_passes_a_search_that_cannot_be_cut():
    with Server(workers=1) as server, send_without_waiting(server, **UNCUT):
        wait_until(
            lambda: server.metric("queue_depth") and server.metric("queue_wait_seconds_count")
        )
        time.sleep(0.5)
        assert server.post(q="好").is_success
        assert server.metric("words_total") == 1  # the other's first sentence has not ended


def test_all_systems_share_one_arena_which_is_given_back_once_it_has_grown():
    model = LoadedModel(toy.FROZEN)
    lent = []
    for decoder in ("hiero", "btg"):
        Job.create(model, Options(decoder=decoder)).translate(SHORT)
        model.bundle.searchers.give_back()
        with model.bundle.searchers.lend() as searcher:
            lent.append(searcher)
    Job.create(model, Options(decoder="btg", beam=20_000)).translate(ENDLESS["q"][:33])
    model.bundle.searchers.give_back()
    with model.bundle.searchers.lend() as searcher:
        assert (lent[0] is lent[1], lent[0].has_grown, searcher.has_grown) == (True, True, False)


def test_it_recovers_from_losing_the_fork_server_too(server):
    restarts = server.metric("worker_restarts_total")
    for process in [server.workers()[0].parent(), *server.workers()]:
        process.kill()
    wait_until(
        lambda: server.metric("worker_restarts_total") >= restarts + 2 and server.is_whole(), 120
    )
    assert server.post(q=SHORT).is_success


def test_the_deadline_the_queue_limit_and_a_stuck_worker(threads):
    with Server(workers=1, deadline_seconds=1.5, max_waiting=2) as server:
        late = server.post(**ENDLESS)
        assert (late.status_code, "TIAOXU_DEADLINE_SECONDS" in late.json()["error"]) == (504, True)
        assert server.post(q=SHORT).is_success
        assert (server.metric("timeouts_total"), server.metric("worker_restarts_total")) == (1, 0)

        (stuck,) = server.workers()
        stuck.suspend()
        waiting = [threads.submit(server.post, q=SHORT) for _ in range(2)]
        wait_until(lambda: server.health()["workers"]["requests"] == 2)
        full = server.post(q=SHORT)
        assert (full.status_code, full.headers["retry-after"]) == (429, "1")
        assert "TIAOXU_MAX_WAITING" in full.json()["error"]
        assert [reply.result().status_code for reply in waiting] == [504, 504]
        wait_until(lambda: not stuck.is_running() and server.is_whole())
        assert server.post(q=SHORT).is_success


def test_a_service_that_is_far_behind_refuses_at_once(toy_model, threads):
    with Server(model=toy_model, workers=1, deadline_seconds=4) as server:
        (worker,) = server.workers()
        worker.suspend()
        waiting = threads.submit(server.post, q=SHORT)
        wait_until(lambda: busy(server))
        time.sleep(1.1)
        late = server.post(q=SHORT)
        worker.resume()
        assert (late.status_code, "too far behind" in late.text) == (429, True)
        assert (waiting.result().status_code, server.post(q=SHORT).status_code) == (200, 200)


def test_sigterm_drains(toy_model, threads):
    with Server(model=toy_model, workers=1, drain_seconds=1) as server:
        family, (worker,) = (
            psutil.Process(server.process.pid).children(recursive=True),
            server.workers(),
        )
        worker.suspend()
        reply = threads.submit(server.post, q="老师喜欢苹果。")
        wait_until(lambda: busy(server))
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: server.http.get("/health").status_code == 503)
        wait_until(
            lambda: (
                not psutil.Process(server.process.pid).net_connections() or not is_listening(server)
            )
        )
        worker.resume()
        assert reply.result().json() == {"translatedText": "The teacher likes apples."}
        assert server.process.wait(20) == 0
        wait_until(lambda: all(map(has_ended, family)))


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def test_it_is_alive_before_it_is_ready_and_a_request_waits(toy_model):
    server = Server(model=toy_model)
    wait_until(lambda: server.http.get("/health/live").is_success)
    statuses = server.http.get("/health").status_code, server.post(q=SHORT).status_code
    with server:
        assert (statuses, server.health()["model"]["name"]) == ((503, 200), "model")


def test_all_workers_keep_the_same_last_good_glossary(toy_model, tmp_path):
    path = tmp_path / "terms.tsv"
    path.write_text("苹果\tFirst\n", "utf-8")
    with Server(model=toy_model, glossary=path) as server:
        assert "First" in server.post(q="老师喜欢苹果。").text
        path.write_text("苹果\tSecond\n", "utf-8")
        assert "Second" in server.post(q="老师喜欢苹果。").text
        path.write_text("")
        assert "Second" in server.post(q="老师喜欢苹果。").text
        path.write_text("苹果\n", "utf-8")
        for worker in server.workers():
            worker.kill()
        wait_until(lambda: server.metric("worker_restarts_total") == 2 and server.is_whole())
        assert "Second" in server.post(q="老师喜欢苹果。").text
        assert (server.health()["glossary"], "terms.tsv, line 1" in server.log()) == (
            "broken",
            True,
        )


def test_a_missing_model_or_a_taken_port_stops_it_with_the_cause(server, tmp_path):
    status, _, messages = toy.command("serve", "--port", free_port(), "--model", tmp_path)
    assert (status, "Traceback" in messages) == (2, False)
    assert "is not a model" in messages.splitlines()[-1]
    status, _, messages = toy.command("serve", "--port", server.port)
    assert (status, messages.count("\n"), "cannot listen" in messages) == (2, 1, True)


def test_sighup_switches_models_with_no_failed_request(tmp_path, threads):
    for name, word in (("old", "apples"), ("new", "pears")):
        pairs = [(zh, en.replace("apples", word)) for zh, en in toy.pairs(300, seed=1)]
        pipeline.train(toy.plain(toy.write_pairs(tmp_path / f"{name}.tsv", pairs)), tmp_path / name)
    link = tmp_path / "model"
    link.symlink_to("old")
    seen = []

    def ask():
        while len(seen) < 3 or "pears" not in seen[-3]:
            seen.append(server.post(q="老师喜欢苹果。" * 400).json()["translatedText"])

    with Server(model=link) as server:
        old = server.workers()
        asking = threads.submit(ask)
        link.unlink()
        assert (server.reload(), "is not a model" in server.log()) == ("failed", True)
        assert server.metric("model_info", name="old") == 1
        link.symlink_to("new")
        assert server.reload() == "ok"
        asking.result()
        assert {(text.count("apples"), text.count("pears")) for text in seen} == {
            (400, 0),
            (0, 400),
        }
        assert (server.metric("model_info"), server.metric("model_info", name="new")) == (1, 1)
        wait_until(lambda: all(map(has_ended, old)) and server.is_whole())
