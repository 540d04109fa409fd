"""Shared corrections, on a real SQLite file and a real PostgreSQL server."""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import toy
from servers import Postgres, Server, free_port, needs_postgres, wait_until
from tiaoxu import Translator
from tiaoxu.formats.pairs import read_pairs
from tiaoxu.service.corrections.applied import Applied
from tiaoxu.service.corrections.database import Database, DatabaseError
from tiaoxu.service.corrections.ledger import Ledger
from tiaoxu.service.protocol import NewCorrections

KEY = "editor-1"
EDITOR = {"Authorization": f"Bearer {KEY}"}
TEXT = "医生喜欢云盒。"


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=needs_postgres)])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/new/corrections.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="module")
def running(fixed_toy_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("operator")
    glossary = toy.write_pairs(folder / "terms.tsv", [("蝴蝶", "moths")])
    memories = [toy.write_pairs(folder / f"{n}.tsv", [(f"第{n}句", f"Line {n}!")]) for n in "甲乙"]
    settings = {"glossary": glossary, "tm": ":".join(map(str, memories)), "api_keys": "reader"}
    with Server(model=fixed_toy_model, editor_keys=f"{KEY},editor-2", **settings) as server:
        server.memories = memories
        yield server


@pytest.fixture
def server(running):
    yield running
    for each in listed(running, limit=1000)["corrections"]:
        remove(running, each)


def save(server, kind, chinese, english):
    reply = server.post("/corrections", kind=kind, chinese=chinese, english=english, api_key=KEY)
    assert reply.status_code == 201, reply.text
    return reply.json()


def remove(server, correction):
    return server.http.delete(f"/corrections/{correction['id']}", headers=EDITOR)


def listed(server, **query):
    return server.http.get("/corrections", params=query, headers=EDITOR).json()


def english(server, text=TEXT, **options):
    return server.post(q=text, api_key=KEY, **options).json()["translatedText"]


def test_a_correction_applies_at_once_on_every_worker_and_is_undone(server):
    def everywhere():
        with ThreadPoolExecutor(8) as threads:
            return set(threads.map(lambda _: english(server), range(24)))

    before = everywhere()
    first = save(server, "term", "云盒", "CloudBox")
    assert everywhere() == {"The doctor likes CloudBox."}
    second = save(server, "term", "雲盒", "SkyBox")
    assert everywhere() == {"The doctor likes SkyBox."}
    assert [each["inForce"] for each in listed(server)["corrections"]] == [True, False]
    assert remove(server, second).json() == second
    assert everywhere() == {"The doctor likes CloudBox."}
    assert [remove(server, first).status_code for _ in range(2)] == [200, 404]
    assert everywhere() == before


def test_a_suggestion_reaches_texts_files_and_explanations(server):
    form = {"q": "剩余3天。", "s": "3 days to go.", "source": "zh", "target": "en", "api_key": KEY}
    assert server.http.post("/suggest", data=form).json() == {"success": True}
    assert english(server, "<p>剩余12天。</p>", format="html") == "<p>12 days to go.</p>"
    (sentence,) = server.post("/explain", q="剩余3天。", api_key=KEY).json()["sentences"]
    assert (sentence["translation"], sentence["tokens"][0]["kind"]) == ("3 days to go.", "memory")
    files = {"file": ("a.json", '["剩余{n}天。", "你好"]'.encode())}
    reply = server.http.post(
        "/translate_file", files=files, data={"memory": '{"你好": "Hey"}'}, headers=EDITOR
    )
    assert server.http.get(reply.json()["translatedFileUrl"]).json() == ["{n} days to go.", "Hey"]
    assert server.post("/suggest", **form | {"target": "de"}).status_code == 400


def test_the_newer_of_a_sentence_and_a_term_wins_and_a_request_wins_over_both(server):
    text = "医生喜欢蝴蝶。"
    assert english(server, text) == "The doctor likes moths."
    save(server, "term", "蝴蝶", "monarchs")
    assert english(server, text) == "The doctor likes monarchs."
    save(server, "sentence", text, "Doctors love a butterfly.")
    assert english(server, text) == "Doctors love a butterfly."
    assert english(server, text, glossary={"蝴蝶": "bugs"}) == "The doctor likes bugs."
    assert english(server, text, memory={text: "Mine."}) == "Mine."
    save(server, "term", "蝴蝶", "butterflies")
    assert english(server, text) == "Doctors love a butterfly."
    save(server, "term", "蝴蝶", "admirals")
    assert english(server, text) == "The doctor likes admirals."


def test_only_an_editor_writes_and_only_a_user_reads(server):
    correction = save(server, "term", "云盒", "CloudBox")
    for key in ("", "reader", "editor", "编辑"):
        replies = [
            server.post("/suggest", q="好", s="Good", api_key=key),
            server.post("/corrections", kind="term", chinese="好", english="Good", api_key=key),
            server.http.delete(f"/corrections/{correction['id']}", params={"api_key": key}),
        ]
        assert [reply.status_code for reply in replies] == [403] * 3
    assert server.http.get("/corrections").status_code == 403
    seen = server.http.get("/corrections", params={"api_key": "reader"}).json()
    assert (seen["total"], seen["canEdit"], listed(server)["canEdit"]) == (1, False, True)
    assert server.http.get("/frontend/settings").json()["suggestions"]
    assert not any(secret in server.log() for secret in (KEY, "CloudBox", "\\u4e91"))


@pytest.mark.parametrize(
    ("kind", "chinese", "english", "cause"),
    [
        ("term", "云盒", " ", "both"),
        ("term", "\u200b", "box", "one line"),
        ("term", "云盒", "a" * 501, "500 characters"),
        ("term", "云盒", "a\nb", "one line"),
        ("term", "云\n盒", "box", "line break"),
        ("term", "重启{device}", "restart it", "placeholders"),
        ("sentence", "重启{device}。", "Restart {devise}.", "{device}"),
        ("sentence", "Hello.", "你好。", "swapped"),
        ("sentence", "好", "a\0b", "U+0000"),
        ("sentence", "好", "\ud800", "surrogate"),
        ("sentence", "好", "a" * 10_001, "10,000"),
        ("phrase", "好", "good", "kind"),
    ],
    ids=range(12),
)
def test_one_that_cannot_apply_is_refused_and_not_stored(server, kind, chinese, english, cause):
    for route in ("/corrections", "/corrections/check"):
        reply = server.post(route, kind=kind, chinese=chinese, english=english, api_key=KEY)
        assert (reply.status_code, cause in reply.json()["error"]) == (400, True), reply.text
    assert listed(server)["total"] == 0


def test_placeholders_may_be_kept_or_numbered(server):
    save(server, "term", "重启{device}", "reboot {device}")
    assert "reboot {device}" in english(server, "医生重启{device}。")
    save(server, "sentence", "在%s中找到%d", "Found %2$d in %1$s")
    assert english(server, "在%s中找到%d") == "Found %2$d in %1$s"


def test_they_are_listed_by_page_and_exported_for_training(server, tmp_path):
    pairs = [
        ("云盒", "CloudBox"),
        ("云盘", "CloudDisk"),
        ("他说：“好”。", 'He said "<ok>" & left.'),
    ]
    save(server, "term", "云盒", "replaced")
    saved = [
        save(server, *each)
        for each in (("term", *pairs[0]), ("term", *pairs[1]), ("sentence", *pairs[2]))
    ]
    page = listed(server, q="cloud", limit=1)
    assert (page["total"], page["corrections"]) == (2, [saved[1] | {"inForce": True}])
    assert (
        listed(server, q="cloud", before=saved[1]["id"])["corrections"][0]["id"] == saved[0]["id"]
    )
    assert listed(server, kind="sentence")["total"] == 1
    for name in ("tmx", "tsv"):
        path = tmp_path / f"corrections.{name}"
        reply = server.http.get("/corrections", params={"format": name}, headers=EDITOR)
        assert path.name in reply.headers["content-disposition"]
        path.write_bytes(reply.content)
        assert list(read_pairs(path)) == pairs
    assert Translator(toy.FROZEN, tm=path).translate(pairs[2][0]) == pairs[2][1]
    assert server.http.delete("/corrections/first", headers=EDITOR).json().keys() == {"error"}


def test_new_workers_and_a_reloaded_model_have_them_and_the_memories(server):
    save(server, "term", "云盒", "CloudBox")
    assert english(server, ["第甲句", "第乙句"]) == ["Line 甲!", "Line 乙!"]
    for worker in server.workers():
        worker.kill()
    assert english(server) == "The doctor likes CloudBox."
    toy.write_pairs(server.memories[0], [("第甲句", "Changed")])
    assert server.reload() == "ok"
    assert english(server, [TEXT, "第甲句"]) == ["The doctor likes CloudBox.", "Changed"]


def test_an_acknowledged_one_survives_kill_9_in_the_data_folder(fixed_toy_model, tmp_path):
    settings = {"model": fixed_toy_model, "workers": 1, "data_home": tmp_path / "a b?%41"}
    with Server(editor_keys=KEY, **settings) as server:
        save(server, "term", "云盒", "CloudBox")
        server.process.kill()
    assert (settings["data_home"] / "tiaoxu/corrections.db").stat().st_mode & 0o777 == 0o600
    with Server(**settings) as server:
        assert english(server) == "The doctor likes CloudBox."
        assert server.post("/suggest", q="好", s="Good", api_key=KEY).status_code == 403


@needs_postgres
def test_two_replicas_show_each_others_corrections_through_an_outage(fixed_toy_model, postgres):
    settings = {"model": fixed_toy_model, "workers": 1, "database": postgres.new_database()}
    one, two = (Server(editor_keys=KEY, **settings) for _ in range(2))
    with one, two:
        term = save(one, "term", "云盒", "CloudBox")
        save(two, "sentence", "你好", "Hey")
        time.sleep(1)  # the promise
        for server in (one, two):
            assert english(server, [TEXT, "你好"]) == ["The doctor likes CloudBox.", "Hey"]

        postgres.stop()
        wait_until(lambda: one.health()["corrections"] == "unreachable")
        assert (one.metric("database_available"), one.health()["status"]) == (0, "ok")
        assert (english(one), listed(one)["total"]) == ("The doctor likes CloudBox.", 2)
        assert one.post("/suggest", q="好", s="Good", api_key=KEY).status_code == 503
        postgres.start()
        assert remove(two, term).status_code == 200
        wait_until(lambda: "CloudBox" not in english(one))
        assert (one.health()["corrections"], english(one, "你好")) == ("ok", "Hey")
        assert "sesame" not in one.log()


def applied_by(ledger):
    applied = Applied()
    for number, pickled in enumerate(ledger.changes):
        for _lane in range(2):
            applied.take(NewCorrections(number, pickled))
    return applied.terms.terms


def test_a_follower_misses_nothing_that_concurrent_servers_write(url):
    def write(seed):
        generator = random.Random(seed)
        database = Database(url)  # all make the tables at once
        kept = []
        for step in range(30):
            kept.append(database.add("term", generator.choice("甲乙丙丁戊己"), f"{seed}-{step}"))
            if generator.random() < 0.6:
                gone = kept.pop(generator.randrange(len(kept)))
                assert database.remove(gone.id) == gone
        database.close()
        return kept

    with ThreadPoolExecutor(4) as threads:
        writers = [threads.submit(write, seed) for seed in range(4)]
        ledger = Ledger(Database(url))
        while not all(each.done() for each in writers):
            ledger.catch_up()
    ledger.catch_up()
    kept = sorted(each for writer in writers for each in writer.result())
    assert sorted(ledger.search(None, "", in_force=False)) == kept
    assert applied_by(ledger) == {each.chinese: each.english for each in kept}


def test_a_restored_backup_replaces_what_a_server_knew(tmp_path):
    path = tmp_path / "corrections.db"
    ledger = Ledger(database := Database(f"sqlite:///{path}"))
    database.add("term", "甲", "kept")
    with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(":memory:")) as backup:
        live.backup(backup)
        database.add("term", "乙", "lost")
        database.add("term", "甲", "lost")
        ledger.catch_up()
        backup.backup(live)
    database.add("term", "丙", "new")
    ledger.catch_up()
    assert applied_by(ledger) == {"甲": "kept", "丙": "new"}


def test_the_first_schema_opens_and_a_newer_one_is_left_alone(tmp_path):
    path = tmp_path / "corrections.db"
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.executescript((toy.MODELS / "corrections-1.sql").read_text())
        ledger = Ledger(database := Database(f"sqlite:///{path}"))
        ledger.catch_up()
        assert (len(ledger), applied_by(ledger)) == (3, {"云盒": "CloudBox"})
        connection.execute("UPDATE tiaoxu_state SET schema_version = 99")
    for use in (
        ledger.catch_up,
        lambda: database.add("term", "甲", "a"),
        lambda: database.remove(1),
    ):
        with pytest.raises(DatabaseError, match=r"schema is 99.*upgrade"):
            use()


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("corrections.db", "no URL"),
        ("mysql://team:sesame@127.0.0.1/a", "SQLite or PostgreSQL"),
        ("sqlite://", "name a file"),
        ("sqlite:///{folder}", "unable to open"),
        ("sqlite:///{folder}/text/a.db", "cannot use"),
        ("sqlite:///{folder}/text", "not a database"),
        ("postgresql://team:open@sesame@127.0.0.1:{port}/a", "%40"),
        ("postgresql://team:sesame@127.0.0.1:{port}/a", "refused"),
        ("postgresql://127.0.0.1:{port}/a?password=sesame", "refused"),
    ],
)
def test_an_unusable_database_is_named_without_its_password(tmp_path, bad, cause):
    (tmp_path / "text").write_text("Something of the user's.\n")
    with pytest.raises(DatabaseError, match=cause) as caught:
        Database(bad.format(folder=tmp_path, port=free_port()))
    assert "sesame" not in str(caught.value)
    assert (tmp_path / "text").read_text() == "Something of the user's.\n"


def test_a_bad_database_or_memory_stops_the_start(tmp_path):
    for option, value in (("--database", "oracle://a"), ("--tm", tmp_path / "gone.tmx")):
        status, _, message = toy.command("serve", "--port", 0, option, value)
        assert (status, "Traceback" in message) == (2, False)


def test_a_long_texts_signature_names_its_terms_and_the_corrections(server):
    def signature(text):
        return server.post("/explain", q=text, glossary={"甲": "a"}, api_key=KEY).json()[
            "signature"
        ]

    before = signature(TEXT)
    assert signature(TEXT * 200) == before
    correction = save(server, "term", "云盒", "CloudBox")
    assert signature(TEXT) != before
    remove(server, correction)
    assert signature(TEXT) == before
