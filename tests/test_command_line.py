import gzip
import json
import lzma
import subprocess
import sys
from compression import zstd
from functools import partial

import pytest

import toy
from tiaoxu import Translator
from toy import command


@pytest.mark.parametrize("workers", [1, 3])
def test_one_line_out_for_each_line_in(toy_model, workers):
    lines = [*(chinese for chinese, _ in toy.pairs(60, seed=5)), "", "  老师", "甲\u2028乙"]
    text = "\ufeff" + "\r\n".join(lines)
    status, out, _ = command(
        "translate", "--model", toy_model, "--workers", workers, stdin=text.encode()
    )
    assert (status, out.split("\n")) == (0, [*Translator(toy_model).translate(lines), ""])


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_line_is_answered_before_the_next_is_sent(toy_model, workers):
    arguments = [*toy.TIAOXU, "translate", "--model", toy_model, "--workers", workers]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        for chinese, english in toy.pairs(2, seed=6):
            run.stdin.write(f"{chinese}\n".encode())
            run.stdin.flush()
            assert run.stdout.readline().decode() == f"{english}\n"


@pytest.mark.parametrize(("suffix", "codec"), [(".gz", gzip), (".xz", lzma), (".zst", zstd)])
def test_a_compressed_file_translated_in_place_stays_compressed(tmp_path, toy_model, suffix, codec):
    path = tmp_path / f"a.txt{suffix}"
    path.write_bytes(codec.compress("老师喜欢苹果。\n".encode()))
    assert command("translate", path, "-o", path, "--model", toy_model)[0] == 0
    assert codec.decompress(path.read_bytes()) == b"The teacher likes apples.\n"


def test_an_html_file_is_read_as_html_unless_told_otherwise(tmp_path, toy_model):
    path = tmp_path / "a.html"
    path.write_text("<pre>\n老师\n</pre>\n<p>老师喜欢苹果。</p>\n", "utf-8")
    translate = partial(command, "translate", path, "--model", toy_model)
    assert translate()[1] == "<pre>\n老师\n</pre>\n<p>The teacher likes apples.</p>\n"
    assert "老师" not in translate("--format", "text")[1]


def test_explain_prints_the_tree_or_the_body(toy_model):
    text = "老师在北京购买[bold]。"
    explained = json.loads(command("explain", text, "--json", "--model", toy_model)[1])
    assert explained == Translator(toy_model).explain(text)
    tree = command("explain", text, "--model", toy_model)[1]
    assert tree.startswith(explained["translatedText"])
    assert "[bold]" in tree
    assert "→" in tree


def test_translating_imports_nothing_of_training(toy_model):
    program = (
        "import sys, tiaoxu.service.server, tiaoxu.cli; tiaoxu.Translator(sys.argv[1]).translate('好');"
        "print({'torch', 'eflomal', 'translate', 'tiaoxu.training'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program, toy_model]) == b"set()\n"


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("translate absent.txt", b"", "absent.txt: cannot read it"),
        ("translate --model absent", b"", "absent is not a model"),
        ("translate --glossary absent.tsv", b"", "absent.tsv: cannot read it"),
        ("translate --decoder nonesuch", b"", "decoder: this model has hiero"),
        ("translate --decoder btg --reordering neural", b"", "its btg has maxent"),
        ("translate --decoder forest --parses 2", b"", "only the tree decoder"),
        ("explain 好 --tree absent.txt", b"", "absent.txt: cannot read it"),
        ("translate --beam 0", b"", "--beam"),
        ("translate --beam 99999999999999999999", b"", "--beam"),
        ("translate a.po --tokenized", b"", "a.po does not hold"),
        ("translate a.pdf", b"", "a.pdf: a .pdf file cannot be translated"),
        ("translate a.json --update", b"", "--update needs a FILE, and -o"),
        ("translate a.md -o b.md --update", b"", "a .md file cannot be updated by key"),
        ("translate a.json --report a.json", b"", "would overwrite a.json"),
        ("translate --report a.txt", b"", "must end in .json or .csv"),
        ("train -o absent-model", b"", "name a corpus"),
        ("translate --n-best 2 --format html", b"", "lines of text"),
        ("translate --encoding klingon", b"", "unknown encoding"),
        (
            "translate --workers 2",
            "好".encode("gb18030"),
            "standard input, line 1: this is not utf-8",
        ),
        ("translate --colour", b"", "--colour"),
        ("train absent.tsv -o absent-model", b"", "absent.tsv: cannot read it"),
        ("train a.tsv -o absent-model --decoders wood", b"", "treelet, not 'wood'"),
        ("train a.tsv -o absent-model --decoders btg --reordering neural", b"", "btg takes maxent"),
        ("train a.tsv -o absent-model --base bundled --size 9", b"", "--base keeps"),
        ("tune absent.tsv", b"", "give -o DIR"),
        ("evaluate absent.tsv", b"", "absent.tsv: cannot read it"),
        ("import absent.ini -o absent-model", b"", "absent.ini: cannot read it"),
        ("serve --workers 0", b"", "TIAOXU_WORKERS"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(bundled, arguments, stdin, message):
    bundled.translate("好")  # so that no first-run notice is printed
    status, out, messages = command(*arguments.split(), stdin=stdin)
    assert (status, out, messages.count("\n")) == (2, "", 1), messages
    assert message in messages
