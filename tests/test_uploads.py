"""LibreTranslate's routes for files."""

import httpx
import pytest

import samples
import toy
from servers import Redis, Server, needs_redis, wait_until
from test_formats import archive

TEXTS = [chinese for chinese, _ in toy.pairs(120, seed=7)]


@pytest.fixture(scope="module")
def server(fixed_toy_model):
    with Server(model=fixed_toy_model, api_keys="key") as running:
        yield running


def upload(server, name, content, headers=None, **fields):
    data = {"source": "zh", "target": "en", "api_key": "key"} | fields
    return server.http.post(
        "/translate_file", files={"file": (name, content)}, data=data, headers=headers
    )


def path_of(reply):
    return httpx.URL(reply.json()["translatedFileUrl"]).path


@pytest.mark.parametrize("suffix", samples.WRITERS)
def test_a_file_comes_back_as_the_command_would_write_it(server, files, suffix):
    content = samples.WRITERS[suffix](TEXTS)
    assert suffix in server.http.get("/frontend/settings").json()["supportedFilesFormat"]
    reply = upload(server, f"a{suffix}", content, glossary='{"苹果": "Fruit"}')
    download = server.http.get(reply.json()["translatedFileUrl"])
    assert download.content == files.translate(f"a{suffix}", content, glossary={"苹果": "Fruit"})
    assert download.headers["content-disposition"] == f'attachment; filename="a_en{suffix}"'
    assert download.headers["content-type"] == "application/octet-stream"


def test_a_name_is_only_text_and_a_url_cannot_be_altered(server):
    path = path_of(upload(server, "../..\\说明 <1>;.txt", "老师".encode()))
    disposition = server.http.get(path).headers["content-disposition"]
    assert disposition == "attachment; filename*=UTF-8''%E8%AF%B4%E6%98%8E_1__en.txt"
    assert server.http.get(path.replace(".txt", ".exe")).status_code == 404
    assert path != path_of(upload(server, "../..\\说明 <1>;.txt", "老师".encode()))
    assert path.partition(".")[0][-32:] not in server.log()


def test_the_url_has_the_scheme_that_a_proxy_names(server):
    reply = upload(server, "a.txt", b"a", {"x-forwarded-proto": "https"})
    assert reply.json()["translatedFileUrl"].startswith(server.url.replace("http", "https"))


@pytest.mark.parametrize(
    ("name", "content", "fields", "status", "message"),
    [
        ("a.txt", b"a", {"api_key": "wrong"}, 403, "API key"),
        ("a.txt", b"a", {"target": "de"}, 400, "'de' is not supported"),
        ("a.txt", b"a", {"beam": "2001"}, 400, "TIAOXU_MAX_BEAM"),
        ("a.txt", "好".encode("gbk"), {}, 400, "a.txt, line 1: this is not utf-8"),
        ("a.txt", "好".encode() * 100_001, {}, 400, "TIAOXU_MAX_CHARACTERS"),
        ("a.txt", b"a" * 2_100_000, {}, 413, "TIAOXU_MAX_BODY_BYTES"),
        ("a.json", b"{", {}, 400, "a.json: it is not valid JSON"),
        ("a.xyz", b"a", {}, 400, "a .xyz file cannot be translated"),
        ("a.docx", archive(a=" " * 17_000_000), {}, 400, "16,777,216 bytes when unpacked"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(server, name, content, fields, status, message):
    reply = upload(server, name, content, **fields)
    assert (reply.status_code, message in reply.json()["error"]) == (status, True), reply.text


def test_a_request_with_no_file_is_told_how_to_send_one(server):
    assert "multipart" in server.post("/translate_file", file="a", api_key="key").json()["error"]


def test_the_spec_and_the_settings(server):
    assert "/translate_file" in server.http.get("/spec").json()["paths"]
    settings = server.http.get("/frontend/settings").json()
    assert (settings["charLimit"], settings["keyRequired"]) == (100_000, True)
    assert settings["language"]["target"] == {"code": "en", "name": "English"}


@needs_redis
def test_files_are_bounded_on_disk_shared_by_replicas_and_expire(fixed_toy_model, tmp_path):
    with Redis() as redis:
        settings = {
            "model": fixed_toy_model,
            "workers": 1,
            "redis_url": redis.url,
            "download_seconds": 4,
        }
        with (
            Server(**settings, download_dir=tmp_path / "one", max_download_bytes=50_000) as one,
            Server(**settings, download_dir=tmp_path / "two") as two,
        ):
            content = b"a" * 20_000
            paths = [path_of(upload(one, "a.txt", content)) for _ in range(4)]
            assert [path.stat().st_mode & 0o777 for path in (tmp_path / "one").iterdir()] == [
                0o600
            ] * 2
            assert [two.http.get(path).content for path in paths] == [content] * 4
            wait_until(lambda: not any((tmp_path / "one").iterdir()))
            assert {each.http.get(paths[-1]).status_code for each in (one, two)} == {404}
