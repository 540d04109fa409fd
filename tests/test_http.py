import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI
from pydantic import TypeAdapter

import toy
from servers import Server, wait_until
from tiaoxu import Translator
from tiaoxu.explain.schema import Explanation

CHINESE, ENGLISH = "老师在北京购买苹果。", "The teacher buys apples in Beijing."
KEY = "s3cret-key"
PART = b'--b\r\nContent-Disposition: form-data; name="q"\r\n\r\n'


@pytest.fixture(scope="module")
def server(toy_model):
    with Server(model=toy_model) as running:
        yield running


@pytest.fixture(scope="module")
def guarded(toy_model):
    with Server(
        model=toy_model, workers=1, api_keys=f"other,{KEY}", cors_origins="https://app.example"
    ) as running:
        yield running


@pytest.mark.parametrize(
    "request_with",
    [
        {"json": {"q": CHINESE, "source": "ZH_hans", "target": "en-GB", "beam": None, "theirs": 1}},
        *(
            {"json": {"q": CHINESE, "source": code, "format": ""}}
            for code in ("zh-HK", "zh_SG", "zh-Hans-CN")
        ),
        {"json": {"q": CHINESE, "formality": "less", "glossary_id": 1, "source_lang": "zh"}},
        {"data": {"q": CHINESE, "source": "zt", "api_key": "", "beam": "7"}},
        {"files": {"q": (None, CHINESE), "format": (None, "text")}},
        {"params": {"q": CHINESE}},
        {
            "content": json.dumps({"q": CHINESE}),
            "headers": {"content-type": "application/x-www-form-urlencoded"},
        },
    ],
)
def test_every_way_of_sending_fields(server, request_with):
    assert server.http.post("/translate", **request_with).json() == {"translatedText": ENGLISH}


def test_lists_alternatives_and_detection_match_the_library(server, toy_model):
    texts = ["".join(chinese for chinese, _ in toy.pairs(150, seed=8)), "", "醫生\n律師"]
    expected = Translator(toy_model).translate(texts, alternatives=3, glossary={"苹果": "Fruit"})
    reply = server.post(q=texts, source="auto", alternatives=3, glossary={"苹果": "Fruit"}).json()
    assert reply["translatedText"] == expected
    assert reply["alternatives"] == [translation.alternatives for translation in expected]
    assert [found["language"] for found in reply["detectedLanguage"]] == [
        "zh-Hans",
        "en",
        "zh-Hant",
    ]
    assert server.post(q=[]).json() == {"translatedText": []}


def test_explain_matches_the_library_and_its_schema(server, toy_model):
    text = "\n".join(chinese for chinese, _ in toy.pairs(150, seed=8))
    reply = server.post("/explain", q=text, alternatives=1).json()
    assert reply == Translator(toy_model).explain(text, alternatives=1)
    assert reply == TypeAdapter(Explanation).validate_python(reply, strict=True)
    assert reply["translatedText"] == server.post(q=text).json()["translatedText"]


def test_libretranslatepy(guarded):
    client = LibreTranslateAPI(guarded.url, KEY)
    assert client.translate(CHINESE, "zh", "en") == ENGLISH
    assert client.detect(CHINESE) == [{"language": "zh-Hans", "confidence": 100}]
    assert {"code": "zh", "name": "Chinese", "targets": ["en"]} in client.languages()


def test_deep_translator(guarded):
    client = LibreTranslator(api_key=KEY, source="zh", target="en", custom_url=f"{guarded.url}/")
    assert client.translate_batch([CHINESE] * 2) == [ENGLISH] * 2


def test_weblate(server):
    assert server.post(q=["test"], source="en", target="de").json() == {"translatedText": ["test"]}
    assert server.post(q=["hello"], source="en", target="de").status_code == 400
    batch = [f"老师喜欢[X{number}X]。" for number in range(20)]
    reply = server.post(q=batch, source="zh_Hans", target="en", api_key="").json()
    assert reply["translatedText"] == [f"The teacher likes [X{number}X]." for number in range(20)]


@pytest.mark.parametrize(
    ("allowed", "refused", "name"),
    [
        ({"q": "老师。" * 33_333 + "。"}, {"q": ["老" * 50_000, "师" * 50_001]}, "MAX_CHARACTERS"),
        ({"q": ["老师"] * 1000}, {"q": ["老师"] * 1001}, "MAX_ITEMS"),
        ({"alternatives": 100}, {"alternatives": 101}, "MAX_ALTERNATIVES"),
        ({"beam": 2000}, {"beam": 2001}, "MAX_BEAM"),
        ({"parses": 100}, {"parses": 101}, "MAX_PARSES"),
        (
            *({"glossary": {f"词{n}": "x" for n in range(size)}} for size in (5000, 5001)),
            "MAX_GLOSSARY",
        ),
        (
            *({"q": "<b>老师" * depth, "format": "html"} for depth in (256, 257)),
            "depth limit of 256",
        ),
        (*({"padding": " " * size} for size in (2_090_000, 2_100_000)), "MAX_BODY_BYTES"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_limit_is_named_and_what_is_under_it_is_served(server, allowed, refused, name):
    assert server.post(**{"q": CHINESE} | allowed).status_code == 200
    reply = server.post(**{"q": CHINESE} | refused)
    assert (reply.status_code, name in reply.json()["error"]) == (
        413 if "BODY" in name else 400,
        True,
    )


def test_explaining_many_alternatives_of_a_long_text_is_refused(server):
    assert (
        "MAX_EXPLAINED" in server.post("/explain", q="好" * 2001, alternatives=99).json()["error"]
    )


@pytest.mark.parametrize("route", ["/translate", "/explain"])
def test_a_glossary_cannot_make_a_huge_reply(server, route):
    words = server.metric("words_total")
    reply = server.post(route, q="苹果" * 900, glossary={"苹果": "a" * 500}, alternatives=100)
    assert (reply.status_code, "TIAOXU_MAX_REPLY_CHARACTERS" in reply.json()["error"]) == (
        400,
        True,
    )
    assert server.metric("words_total") == words


@pytest.mark.parametrize(
    "shape",
    [
        "<b>老师，{}</b>",
        "<b>老师，{}，医生</b>",
        "老师，<b>{}</b>医生喜欢苹果，",
        "老师喜欢<b>医生，{}</b>苹果",
    ],
)
def test_the_deepest_html_is_explained_or_refused_by_a_limit(server, shape):
    page = "医生"
    for _ in range(240):
        page = shape.format(page)
    reply = server.post("/explain", q=page, format="html", svg=True)
    assert reply.status_code == 200 or "limit" in reply.json()["error"]


def test_detection_is_sure_only_of_what_it_knows(server):
    texts = ["The teacher doesn't like apples.", "Bonjour, je voudrais une chambre avec vue."]
    english, french = server.post("/detect", q=texts).json()
    assert (english["confidence"] > 80, french["confidence"] < 30) == (True, True)
    assert server.post("/suggest", q="好", s="Good").status_code == 403


def raw_reply(server, request):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(request)
        reply = b""
        while not reply.endswith(b"}"):
            reply += connection.recv(1 << 16) or b"}"
    return int(reply.split()[1]), json.loads(reply.partition(b"\r\n\r\n")[2])


@pytest.mark.parametrize(("size", "status"), [(1_040_000, 200), (1_050_000, 400), (3_000_000, 400)])
def test_the_limit_on_the_request_line(server, size, status):
    found, reply = raw_reply(
        server, b"POST /translate?q=a&x=%b HTTP/1.1\r\nHost: a\r\n\r\n" % (b"x" * size)
    )
    assert (found, "MAX_HEADER_BYTES" in reply.get("error", "")) == (status, status == 400)


def test_a_body_is_refused_before_it_has_all_arrived(server):
    head = b"POST /translate HTTP/1.1\r\nHost: a\r\n"
    assert raw_reply(server, head + b"Content-Length: 99000000\r\n\r\n")[0] == 413
    unfinished = b"Transfer-Encoding: chunked\r\n\r\n" + b"100000\r\n%b\r\n" % bytes(0x100000) * 3
    assert raw_reply(server, head + unfinished)[0] == 413


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("application/json", b"{", "not valid JSON"),
        ("application/json", b"[" * 100_000, "not valid JSON"),
        ("application/json", b"[]", "JSON object"),
        ("application/json", b"{}", "q: Field required"),
        ("application/json", b'{"q": [1]}', "q: "),
        ("application/json", b'{"q": "\\ud800"}', "surrogate|unicode"),
        ("application/json", b'{"q": "a", "glossary": {"a": "\\ud800"}}', "surrogate|unicode"),
        ("application/json", b'{"q": "a", "source": "fr"}', "source: 'fr' is not supported"),
        ("application/json", b'{"q": "a", "decoder": "nonesuch"}', "this model has hiero"),
        ("application/json", b'{"q": "a", "glosary": {}}', "'glosary'; did you mean 'glossary'"),
        ("application/x-www-form-urlencoded", b"q=a&traget=de", "did you mean 'target'"),
        ("application/json", b'{"q": "a", "tree": "(S a)"}', "tree: "),
        ("application/x-www-form-urlencoded", b"q=%C4%E3", "not UTF-8"),
        ("application/x-www-form-urlencoded", b"q=a&glossary=x", "glossary is not valid JSON"),
        ("multipart/form-data; boundary=b", b"nonsense", "multipart"),
        ("multipart/form-data; boundary=b", PART + "你好".encode(), "no closing boundary"),
        ("multipart/form-data; boundary=b", PART + b"\xc4\xe3\r\n--b--\r\n", "not UTF-8"),
        ("application/json", '{"q": "你"}'.encode("gb18030"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_its_cause(server, kind, body, message):
    reply = server.http.post("/translate", content=body, headers={"content-type": kind})
    assert reply.status_code == 400
    assert re.search(message, reply.json()["error"])


def test_keys(guarded):
    for route in ("/translate", "/explain", "/detect"):
        statuses = [
            guarded.post(route, q="好", api_key=key).status_code
            for key in (None, "", "钥", 1, KEY[:-1], KEY)
        ]
        assert statuses == [403] * 5 + [200]
    assert guarded.http.post(
        "/translate", json={"q": "好"}, headers={"authorization": f"Bearer {KEY}"}
    ).is_success


def test_it_listens_on_loopback_and_cors_is_closed_until_set(server, guarded):
    listening = [
        c.laddr.ip
        for c in psutil.Process(server.process.pid).net_connections()
        if c.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    allowed = [
        running.http.get("/languages", headers={"origin": origin}).headers.get(
            "access-control-allow-origin"
        )
        for running, origin in [
            (server, "https://app.example"),
            (guarded, "https://x.example"),
            (guarded, "https://app.example"),
        ]
    ]
    assert allowed == [None, None, "https://app.example"]


def test_no_text_or_key_reaches_a_log_or_a_metric(guarded):
    guarded.http.post(
        "/translate", params={"q": "机密Zq9", "api_key": KEY}, headers={"x-request-id": "Zq9"}
    )
    guarded.post(q="好", source="Zq9", api_key=KEY)
    guarded.http.post(
        "/translate", content=b"Zq9", headers={"content-type": "multipart/form-data; boundary=b"}
    )
    request_id = guarded.http.request("ZQ9", "/Zq9").headers["x-request-id"]
    wait_until(lambda: request_id in guarded.log())
    assert not re.search(
        f"(?i)Zq9|{KEY}|机密|u673a", guarded.log() + guarded.http.get("/metrics").text
    )
    entries = [json.loads(line) for line in guarded.log().splitlines()]
    assert [entry["status"] for entry in entries if entry.get("request_id") == request_id] == [404]


def test_metrics_add_up_across_workers(server):
    names = "words_total", "unknown_words_total", "queue_wait_seconds_count"
    before = [server.metric(name) for name in names]
    server.post(q=["老师喜欢熊猫。"] * 1000)
    assert [server.metric(name) - was for name, was in zip(names, before, strict=True)] == [
        4000,
        1000,
        1,
    ]
    assert server.metric("requests_total", route="/translate", status="200") > 0


def test_the_docs_page_loads_nothing_from_another_host(server):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert addresses
    assert all(
        address.startswith("/") and server.http.get(address).is_success for address in addresses
    )


def test_replies_conform_to_the_openapi_schema(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    options = ["--checks", checks, "--max-examples", "40", "--seed", "0"]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]
