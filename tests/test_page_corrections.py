"""The web page: corrections, in the browser and for the team."""
# ruff: noqa: F811

import json

import pytest
from playwright.sync_api import expect

from pages import (  # noqa: F401
    ENGLISH,
    TEXT,
    browser,
    button,
    chromium,
    correct,
    downloaded,
    english,
    field,
    finished,
    needs_chromium,
    source,
    use_key,
    word,
)
from servers import Server
from tiaoxu import Translator

pytestmark = needs_chromium
EDITOR = {"Authorization": "Bearer quill"}
MOST_ENTRIES = 4


@pytest.fixture(scope="module")
def server(fixed_toy_model):
    settings = {"editor_keys": "quill", "max_glossary_entries": MOST_ENTRIES}
    with Server(model=fixed_toy_model, workers=1, **settings) as running:
        yield running


@pytest.fixture(autouse=True)
def none_shared(server):
    for each in shared(server, limit=1000):
        server.http.delete(f"/corrections/{each['id']}", headers=EDITOR)


def shared(server, **query):
    return server.http.get("/corrections", params=query).json()["corrections"]


def listed(page, whose="own"):
    page.locator("#show-corrections").click()
    return page.locator(f"#{whose}-list li > div")


def add(page, chinese, own):
    correct(page, chinese, own)
    expect(page.locator("#notice")).to_contain_text(f"Saved {chinese}")


def edit(page, own, row=0):
    button(page.locator(".row").nth(row), "Edit").click()
    field(page, "Your English").fill(own)
    page.keyboard.press("Enter")


def as_editor(page):
    button(page, "Key").click()
    use_key(page, "quill")
    expect(page.locator("#key-state")).to_contain_text("hold for the whole team")
    return page


def test_a_term_is_kept_downloaded_and_private(browser, server, fixed_toy_model, tmp_path):
    page = browser.visit("医生喜欢蝴蝶。")
    word(page, "Hudie").click()
    expect(field(page, "Chinese term")).to_have_value("蝴蝶")
    add(page, "蝴蝶", "butterflies")
    page.reload()
    expect(english(page)).to_have_text("The doctor likes butterflies.")
    assert server.post(q="蝴蝶").json() == {"translatedText": "Hudie"}
    assert shared(server) == []

    expect(listed(page)).to_have_text(["蝴蝶 → butterflies"])
    (path := tmp_path / "glossary.json").write_text(downloaded(page, "Download as a glossary"))
    assert Translator(fixed_toy_model, glossary=path).translate("蝴蝶") == "Butterflies"


def test_an_edited_sentence_is_remembered_downloaded_and_undone(browser, fixed_toy_model, tmp_path):
    own = '"Apples", she said.'
    page = browser.visit(f"{TEXT}医生喜欢汽车。{TEXT}")
    edit(page, own)
    expect(english(page)).to_have_text([own, "The doctor likes cars.", own])
    expect(page.locator(".verdict").first).to_have_text("Remembered")

    listed(page)
    (path := tmp_path / "own.tsv").write_text(downloaded(page, "Download the sentences"))
    assert Translator(fixed_toy_model, tm=[path]).translate(TEXT) == own
    button(page, "Undo").click()
    expect(english(page).first).to_have_text(ENGLISH)


def test_an_unsaved_edit_outlives_other_changes_a_reload_and_a_cancel(browser):
    page = browser.visit()
    word(page, "apples").dblclick()
    field(page, "Your English").fill("Half done")
    source(page).fill(f"医生喜欢汽车。{TEXT}")
    expect(english(page)).to_have_count(2)
    page.reload()
    expect(field(page, "Your English")).to_have_value("Half done")
    field(page, "Your English").press("Escape")
    expect(field(page, "Your English")).to_have_count(0)
    button(page, "Undo").click()
    expect(field(page, "Your English")).to_have_value("Half done")


def test_another_translation_of_a_term_or_a_sentence_can_be_picked(browser):
    page = browser.visit("喜欢")
    word(page, "喜欢").click()
    other = page.locator("#other-terms button").nth(1)
    picked = other.text_content()
    other.click()
    expect(english(page)).to_have_text(picked.capitalize())

    source(page).fill(TEXT)
    word(page, "北京").click()
    page.get_by_text("Other translations of the sentence").click()
    other = page.locator("#other-sentences button").first
    picked = other.text_content()
    other.click()
    assert picked != ENGLISH
    expect(english(page)).to_have_text(picked)


def test_any_term_can_be_clicked_selected_or_typed(browser):
    page = browser.visit("我喜欢北京。请打开云盒。")
    expect(english(page)).to_have_count(2)
    for words in (("我", "喜欢"), ("云", "盒")):  # the first word of a row is also its stop for Tab
        first, last = (word(page, text).bounding_box() for text in words)
        page.mouse.move(first["x"] + 1, first["y"] + 9)
        page.mouse.down()
        page.mouse.move(last["x"] + last["width"] - 1, last["y"] + 9, steps=3)
        page.mouse.up()
        expect(field(page, "Chinese term")).to_have_value("".join(words))
    expect(page.locator(".chinese .chosen")).to_have_text(["云", "盒"])
    field(page, "Its English").fill("CloudBox")
    page.keyboard.press("Enter")
    expect(english(page).last).to_contain_text("CloudBox")

    word(page, "喜欢").click()
    expect(field(page, "Chinese term")).to_have_value("喜欢")
    add(page, "打开", "launch")
    expect(english(page).last).to_contain_text("launch")


def test_a_phrase_with_a_placeholder_applies_or_is_refused(browser):
    page = browser.visit("老师喜欢{name}的汽车。")
    correct(page, "{name}的汽车", "that car")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. The English must keep")
    expect(field(page, "Its English")).to_have_value("that car")
    add(page, "{name}的汽车", "{name}'s car")
    expect(english(page)).to_have_text("The teacher likes {name}'s car.")
    edit(page, "The teacher likes it.")
    expect(page.get_by_role("alert")).to_contain_text("must keep the placeholder {name}")
    expect(field(page, "Your English")).to_have_value("The teacher likes it.")


def test_a_correction_that_changes_nothing_says_so(browser):
    page = finished(browser.visit())
    correct(page, "果", "fruit")
    expect(page.locator("#notice")).to_contain_text("not used in this text. A term must be whole")


def test_a_correction_moves_nothing_and_clears_no_other_field(browser):
    page = finished(browser.visit("医生喜欢汽车。\n" * 30 + TEXT + "律师需要椅子。"))
    button(page, "Edit").last.click()
    field(page, "Your English").fill("Half done")
    word(page, "北京").click()
    field(page, "Its English").fill("Pek")
    word(page, "苹果").click()
    page.get_by_text("Why not this?").click()
    field(page, "Your translation").fill("My own")
    scrolled = page.evaluate("scrollY")

    add(page, "苹果", "pears")
    expect(word(page, "pears")).to_be_in_viewport()
    assert finished(page).evaluate("scrollY") == scrolled > 1000
    expect(word(page, "pears", "#drawing")).to_be_visible()
    expect(field(page, "Your translation")).to_have_value("My own")
    expect(field(page, "Your English")).to_have_value("Half done")
    word(page, "北京").click()
    expect(field(page, "Its English")).to_have_value("Pek")


def test_two_tabs_keep_each_others_corrections_and_their_own_texts(browser):
    one = browser.visit()
    two = browser.visit_beside(one, "医生喜欢苹果。")
    add(one, "老师", "tutor")
    expect(listed(one)).to_have_count(1)
    add(two, "苹果", "pears")
    expect(listed(one)).to_have_text(["苹果 → pears", "老师 → tutor"])
    expect(english(one)).to_contain_text("pears")
    button(one, "Remove 老师").click()
    expect(listed(two)).to_have_text(["苹果 → pears"])
    two.reload()
    expect(english(two)).to_have_text("The doctor likes pears.")


def test_a_double_click_removes_one_and_removals_can_be_undone(browser):
    page = browser.visit()
    for chinese, own in (("老师", "tutor"), ("苹果", "pears"), ("北京", "Peking")):
        add(page, chinese, own)
    expect(listed(page)).to_have_count(3)
    button(page, "Remove 北京").dblclick()
    expect(listed(page)).to_have_count(2)
    button(page, "Remove 苹果").click()
    for left in (2, 3):
        button(page, "Undo").click()
        expect(listed(page)).to_have_count(left)
    expect(english(page)).to_contain_text("Peking")


def test_what_would_break_every_translation_is_not_stored(browser):
    page = browser.visit("学生喜欢苹果。")
    add(page, "学生", "pupil")
    add(page, "學生", "scholar")
    correct(page, "苹果", "x" * 501)
    expect(page.get_by_role("alert")).to_have_text(
        "Not saved. A correction of this kind may have at most 500 characters."
    )
    expect(listed(page)).to_have_text(["學生 → scholar"])

    for number in range(1, MOST_ENTRIES):
        add(page, "云" * number, "cloud")
    correct(page, "苹果", "pears")
    expect(page.get_by_role("alert")).to_contain_text(f"at most {MOST_ENTRIES} corrections")
    page.reload()
    expect(english(page)).to_contain_text("Scholar likes apples")


def test_stored_corrections_open_whole_and_bad_ones_spoil_nothing(browser):
    terms = {"蝴蝶": "moths", "学生": "pupil", "學生": "scholar", "苹果": "x" * 501, "云盒": "Box"}
    page = browser.visit("学生喜欢蝴蝶。", stored={"tiaoxu-corrections": json.dumps(terms)})
    expect(english(page)).to_contain_text("Scholar likes moths")
    expect(listed(page)).to_contain_text([f"{zh} → {en}" for zh, en in reversed(terms.items())])
    expect(listed(page).filter(has_text="Not used")).to_contain_text(["苹果", "学生"])
    add(page, "老师", "tutor")
    stored = json.loads(page.evaluate("localStorage.getItem('tiaoxu-corrections')"))
    assert stored == terms | {"老师": "tutor"}


def test_an_editors_correction_holds_for_everyone_and_can_be_undone(browser, server):
    page = browser.visit()
    add(page, "苹果", "plums")
    add(as_editor(page), "蘋果", "pears")
    edit(page, "Miss Li buys pears.")
    expect(english(page)).to_have_text("Miss Li buys pears.")
    assert [each["kind"] for each in shared(server)] == ["sentence", "term"]
    expect(listed(page)).to_have_count(0)
    assert "<seg>pears</seg>" in downloaded(page, "Download TMX")

    colleague = browser.visit_apart()
    expect(english(colleague)).to_have_text("Miss Li buys pears.")
    expect(listed(colleague, "team")).to_have_count(2)
    expect(colleague.locator("#team-list button")).to_have_count(0)

    button(page, f"Remove {TEXT}").click()
    expect(english(page)).to_have_text("The teacher buys pears in Beijing.")
    for now in ("Miss Li", "teacher buys pears", "teacher buys plums"):
        button(page, "Undo").click()
        expect(english(page)).to_contain_text(now)
    assert shared(server) == []
    button(page, "Share 苹果").click()
    expect(listed(page, "team")).to_have_text(["苹果 → plums"])


def test_a_file_is_translated_with_the_corrections(browser):
    page = browser.visit()
    add(page, "汽车", "vans")
    edit(page, "Mine.")
    expect(english(page)).to_have_text("Mine.")

    def choose(name, content):
        with page.expect_file_chooser() as chooser:
            button(page, "Translate a file").click()
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})

    with page.expect_download() as saved:
        choose("界面.json", json.dumps({"a": TEXT, "b": "医生喜欢汽车。"}).encode())
    assert saved.value.suggested_filename == "界面_en.json"
    assert json.loads(saved.value.path().read_text()) == {
        "a": "Mine.",
        "b": "The doctor likes vans.",
    }
    choose("scan.pdf", b"%PDF")
    expect(page.get_by_role("alert")).to_contain_text("scan.pdf is not a kind of file")
    choose("old.txt", TEXT.encode("gbk"))
    expect(page.get_by_role("alert")).to_contain_text("Save it as UTF-8")


def test_markup_stays_text(browser):
    markup = '<img src="x" onerror="alert(1)">'
    page = browser.visit(f"老师喜欢{markup}。")
    expect(english(page)).to_contain_text(markup)
    word(page, "喜欢").click()
    add(page, "喜欢", "<u>x</u>")
    expect(english(page)).to_contain_text("<u>x</u>")
    expect(listed(page)).to_contain_text("<u>x</u>")
    expect(page.locator("main img, aside img, u")).to_have_count(0)


def test_the_teams_list_is_paged_and_searched(browser, server):
    for number in range(101):
        draft = {"kind": "term", "chinese": "云盒", "english": f"Box {number}"}
        server.http.post("/corrections", json=draft, headers=EDITOR)
    page = browser.visit("")
    expect(listed(page, "team")).to_have_count(100)
    button(page, "Show older ones").click()
    expect(listed(page, "team").nth(100)).to_contain_text("Box 0Not used")
    page.get_by_role("searchbox").fill("box 100")
    expect(listed(page, "team")).to_have_text(["云盒 → Box 100"])
