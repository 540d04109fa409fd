"""Clients that are slow, idle or too many."""

import json
import logging
import socket
import time
from contextlib import ExitStack, suppress

import pytest

import toy
from servers import Server, wait_until
from tiaoxu.service.logs import _Bounded

POST = b"POST /translate HTTP/1.1\r\nHost: a\r\n"


@pytest.fixture(scope="module")
def server(toy_model):
    limits = {
        "header_seconds": 3,
        "body_seconds": 1,
        "keep_alive_seconds": 1,
        "max_connections": 150,
    }
    with Server(model=toy_model, workers=1, **limits) as running:
        yield running


def connect(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    with suppress(ConnectionError):
        connection.sendall(sent)
    return connection


def until_closed(connection):
    received = b""
    with connection, suppress(ConnectionResetError):
        while chunk := connection.recv(1 << 16):
            received += chunk
    return received


def test_whatever_a_client_leaves_unfinished_is_closed(server):
    silent, header, body, idle = (
        connect(server, sent)
        for sent in (
            b"",
            POST,
            POST + b"Content-Length: 9\r\n\r\n{",
            b"GET /health/live HTTP/1.1\r\nHost: a\r\n\r\n",
        )
    )
    with suppress(ConnectionError):  # a trickle of bytes gains no time
        for _ in range(200):
            header.sendall(b"a: b\r\n")
            time.sleep(0.1)
        pytest.fail("it was never closed")
    header.close()
    assert b"TIAOXU_HEADER_SECONDS" in until_closed(silent)
    assert until_closed(body).startswith(b"HTTP/1.1 408")
    assert until_closed(idle).endswith(b'{"status":"alive"}')


def test_a_reply_that_nobody_reads_is_given_up(server):
    body = json.dumps({"q": "苹果。" * 19_000, "glossary": {"苹果": "a" * 500}}).encode()
    with connect(server, POST + b"Content-Length: %d\r\n\r\n%b" % (len(body), body)):
        wait_until(lambda: server.metric("dropped_connections_total", reason="reply") == 1, 60)


def test_idle_sockets_lock_nobody_out(server):
    with ExitStack() as sockets:
        oldest, *_ = (sockets.enter_context(connect(server)) for _ in range(200))
        assert b"TIAOXU_MAX_CONNECTIONS" in until_closed(oldest)
        assert server.post(q="老师").is_success


def test_unfinished_requests_share_a_bounded_memory(server):
    with ExitStack() as sockets:
        for _ in range(100):
            sockets.enter_context(connect(server, POST + b"a: " + b"b" * 1_000_000))
        wait_until(lambda: server.metric("dropped_connections_total", reason="memory") >= 20)
        assert server.post(q=toy.spelt("甲")).is_success


def test_malformed_requests_cannot_fill_the_log(server):
    for _ in range(60):
        connect(server, b"nonsense\r\n\r\n").close()
    wait_until(lambda: server.metric("dropped_connections_total", reason="malformed") == 60)
    assert 0 < server.log().count("Invalid HTTP") <= 20


def test_the_log_says_how_much_it_left_out():
    bounded = _Bounded()
    records = [
        logging.makeLogRecord({"levelno": logging.ERROR, "created": at}) for at in (*[0] * 25, 10)
    ]
    assert sum(map(bounded.filter, records)) == 11
    assert records[-1].fields == {"left_out_before": 15}
