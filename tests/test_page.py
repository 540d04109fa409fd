"""The web page: reading a translation and its explanation."""
# ruff: noqa: F811

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import toy
from pages import (  # noqa: F401
    PROGRAMMERS_WORDS,
    accessibility_faults,
    browser,
    button,
    chromium,
    correct,
    downloaded,
    english,
    field,
    finished,
    needs_chromium,
    smallest_text,
    source,
    start_composing,
    word,
)
from servers import Server
from tiaoxu.proposals.candidates import NAMES

pytestmark = needs_chromium
WORK, WORK_ENGLISH = "他昨天在伦敦工作。", "He works in London yesterday."
NEWS = (
    "市政府昨天在新闻发布会上宣布，从明年3月1日起，住在河北岸的两万多名学生和老师"
    "每天都可以免费乘坐从火车站到大学图书馆的公共汽车，但是周末来旅游的客人仍然需要买票。"
)
ARTICLE = "".join(
    f"第{n}天，他在图书馆看了{n + 1}本书。" + "\n" * (n % 9 == 0) for n in range(1, 41)
)
LIT, CHOSEN = re.compile(r"\blit\b"), re.compile(r"\bchosen\b")


@pytest.fixture(scope="module")
def server():
    with Server(model=toy.FROZEN, workers=1) as running:
        yield running


def copied(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button(page, "Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_an_article_arrives_in_parts_beside_its_chinese_and_is_copied(browser, server):
    page = browser.visit("")
    held = []
    page.route("**/explain", lambda route: held.append(route))
    page.route("**/explain", lambda route: route.continue_(), times=1)
    source(page).fill(ARTICLE)
    expect(page.locator(".chinese")).to_have_count(40)
    expect(page.locator("#status")).to_have_text(re.compile(r"^1\d of 40 sentences$"))
    expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()
    expect(button(page, "Copy")).to_be_disabled()
    word(page, "library").first.click()

    page.route("**/explain", lambda route: route.continue_())
    held[0].continue_()
    finished(page)
    expect(word(page, "library").first).to_be_focused()
    expect(english(page)).to_have_count(40)
    left, right = (page.locator(side).last.bounding_box() for side in (".chinese", ".english"))
    assert left["y"] == right["y"]
    assert copied(page) == server.post(q=ARTICLE).json()["translatedText"]


def test_the_page_says_what_translate_says_even_where_a_cut_would_change_it(browser, server):
    # The second piece starts at 一、, which at the start of a text would be a list's marker.
    text = "他在图书馆看了报纸。" * 20 + "一、汽车。"
    whole = server.post(q=text).json()["translatedText"]
    assert not whole.endswith(server.post(q="一、汽车。").json()["translatedText"])
    page = finished(browser.visit(text))
    assert " ".join(english(page).all_text_contents()) == whole == copied(page)


def test_copy_works_without_https(browser):
    page = finished(browser.visit(WORK))
    page.evaluate("Object.defineProperty(navigator, 'clipboard', {value: undefined})")
    button(page, "Copy").click()
    source(page).clear()
    page.keyboard.press("ControlOrMeta+V")
    expect(source(page)).to_have_value(WORK_ENGLISH)


def test_an_example_a_reload_and_back_keep_the_text_and_the_choices(browser):
    page = browser.visit("")
    source(page).fill(WORK)
    page.get_by_label("Decoder").select_option("btg/maxent")
    page.get_by_label("Compare with").select_option("forest/none")
    button(page, "Add an example").click()
    text = source(page).input_value()
    assert re.fullmatch(f"{WORK}\n.+。", text)
    page.reload()
    page.goto(f"{page.url}health/live")
    page.go_back()
    expect(english(page)).to_have_count(4)
    expect(source(page)).to_have_value(text)
    expect(page.get_by_label("Decoder")).to_have_value("btg/maxent")
    expect(page.get_by_label("Compare with")).to_have_value("forest/none")


def test_pointing_lights_the_counterpart_and_the_rule(browser):
    page = browser.visit(
        f"😀{WORK}"
    )  # which the service counts as one character, and JavaScript as two
    word(page, "他").click()
    for pointed, counterpart in (("伦敦", "London"), ("works", "工作")):
        word(page, pointed).hover()
        expect(word(page, counterpart)).to_have_class(LIT)
        expect(word(page, counterpart, "#drawing")).to_have_class(LIT)
        expect(word(page, "他")).not_to_have_class(LIT)
        expect(page.locator(".node.lit")).to_contain_text(max(pointed, counterpart))


def test_a_word_with_no_link_lights_its_rules_chinese(browser, server):
    text = "他在图书馆看报纸。"
    (sentence,) = server.post("/explain", q=text).json()["sentences"]
    assert sentence["targetTokens"].index("is") not in dict(map(reversed, sentence["alignment"]))
    page = browser.visit(text)
    word(page, "is").hover()
    expect(page.locator(".chinese .lit")).to_have_text(["他"])


def test_a_rule_opens_in_view_wherever_its_sentence_is_and_escape_closes_it(browser):
    page = finished(browser.visit(f"{ARTICLE}{WORK}"))
    word(page, "伦敦").click()
    for part in ("#drawing span.chosen", ".in-words", ".orders", "#correcting"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    expect(page.locator("#rule")).to_be_hidden()
    expect(word(page, "伦敦")).to_be_focused()


def test_a_rule_and_its_orders_are_put_in_the_sentences_own_words(browser):
    page = browser.visit(WORK)
    word(page, "伦敦").click()
    expect(page.locator(".in-words")).to_have_text(
        "Translates 伦敦 as “London”, and puts “works” before “in”."
    )
    expect(page.locator(".node.chosen")).to_have_class(re.compile("moved"))
    expect(page.locator("#inspected")).to_contain_text("Orange ones reorder")
    expect(page.locator(".parts button")).to_have_text(["X1 在", "X2 工作"])
    orders = page.locator(".orders li")
    expect(orders.filter(has_text="used")).to_have_text(re.compile(r"^works in London ✓ used\d+%$"))
    expect(orders.filter(has_text=re.compile(r"^in London works <?\d+%$"))).to_have_count(1)
    bars = page.locator(".orders progress").evaluate_all("bars => bars.map(bar => bar.value)")
    assert (len(bars), sum(bars)) == (16, pytest.approx(1))

    page.get_by_text("The rule's scores").click()
    expect(page.get_by_role("columnheader")).to_have_text(["What is weighed", "Value", "Points"])
    expect(page.locator("#scores")).to_contain_text("Fluency of the English")
    assert not PROGRAMMERS_WORDS.search(page.locator("#panel").text_content())
    button(page, "The rule around it").click()
    expect(page.locator(".in-words")).to_contain_text("Translates 昨天")

    page.get_by_label("Decoder").select_option("btg/maxent")
    expect(page.locator(".in-words")).to_contain_text("Joins its parts")
    expect(orders).to_have_count(2)


def test_a_class_of_word_in_a_rule_is_named_plainly(browser):
    page = browser.visit("他有3本书。")
    word(page, "3").first.click()
    expect(page.locator(".notation")).to_contain_text("‹number›")


def test_an_order_with_no_probabilities_says_why(browser):
    page = browser.visit(WORK)
    page.get_by_label("Decoder").select_option("hiero/none")
    word(finished(page), "昨天").click()
    expect(page.locator(".node.chosen")).to_have_class(re.compile("moved"))
    expect(page.locator("#rule")).to_contain_text("has no reordering model")


def test_every_feature_has_a_name_in_plain_words(browser):
    manifest = json.loads((Path(__file__).parents[1] / "models/zh-en/manifest.json").read_text())
    weights = [each for spec in manifest["decoders"].values() for each in spec["weights"].values()]
    features = sorted({*NAMES, *(name for each in weights for name in each)})
    page = browser.visit("")
    module = "./" + page.locator("script").get_attribute("src").replace("main", "scores")
    naming = "async ([module, features]) => features.map((await import(module)).nameOf)"
    names = page.evaluate(naming, [module, features])
    assert [name for name in names if not name[0].isupper()] == []


def test_compared_decoders_line_up_by_sentence(browser):
    page = browser.visit(f"{ARTICLE}{WORK}")
    page.get_by_label("Compare with").select_option("forest/none")
    expect(english(page)).to_have_count(82)
    expect(page.locator("#headings h2")).to_have_text(
        ["Chinese", "English, by hiero, neural reordering", "English, by forest"]
    )
    tops = english(page).evaluate_all("all => all.map(each => each.getBoundingClientRect().top)")
    assert tops[::2] == tops[1::2]
    word(page, "London").last.click()
    expect(word(page, "London").first).to_have_class(CHOSEN)
    expect(page.locator("#parse pre")).to_contain_text("伦敦)")


def test_review_leads_to_checks_and_doubtful_words(browser):
    page = browser.visit(f"{WORK}卫生部长来了。{WORK}欧阳鬻鑫来了。")
    expect(page.get_by_role("note")).to_contain_text("Check the meaning. Nothing in the Chinese")
    expect(page.locator(".chinese .flagged").first).to_have_text("卫生")
    for number in (2, 4, 2):
        button(page, "Next to review (2)").click()
        expect(page.locator("#inspected-title")).to_have_text(f"Sentence {number}")
    expect(word(page, "Ouyang Yuxin")).to_have_class("doubtful")


def test_a_phone_shows_a_long_sentences_drawing_whole_and_readable(browser):
    page = browser.visit(NEWS + "https://example.org/" + "a" * 90, phone=True)
    page.get_by_label("Compare with").select_option("btg/maxent")
    expect(page.locator("#panel")).to_be_hidden()
    for column in (0, 1):
        page.locator(".cell").nth(column).get_by_role("button").nth(3).tap()
        expect(page.locator("#inspected-title")).to_contain_text(("hiero", "btg")[column])
        assert smallest_text(page) >= 11
        boxes = page.locator("#drawing :is(.node, span)").evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().toJSON())"
        )
        assert len(boxes) > 100
        assert all(box["left"] > 0 and box["right"] < 390 and box["height"] >= 24 for box in boxes)
        assert page.locator("html").evaluate("page => page.scrollWidth") == 390
    button(page, "Close").tap()
    expect(page.locator("#panel")).to_be_hidden()


def test_a_tapped_word_stays_lit_and_above_the_sheet(browser):
    page = browser.visit(NEWS, phone=True)
    word(page, "图书馆").tap()
    tapped = word(page, "图书馆").bounding_box()
    assert 0 <= tapped["y"] < page.locator("#panel").bounding_box()["y"] - tapped["height"]
    for _ in range(2):
        word(page, "老师", "#drawing").tap()
        page.evaluate("scrollBy(0, 40)")
        expect(word(page, "老师")).to_have_class(CHOSEN)
        expect(page.locator(".english .chosen")).to_contain_text(["teacher"])
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()


def test_the_keyboard_alone_reads_and_corrects(browser):
    page = finished(browser.visit(f"我喜欢北京。{WORK}"))

    def tab_to(target):
        for _ in range(20):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}")

    tab_to(word(page, "我"))
    for key in ("ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(word(page, "yesterday")).to_have_class(LIT)
    page.evaluate(
        "addEventListener('keydown', (event) => { window.taken = event.defaultPrevented })"
    )
    page.keyboard.press("Alt+ArrowRight")
    assert page.evaluate("taken") is False
    expect(word(page, "昨天")).to_be_focused()

    page.keyboard.press("Enter")
    tab_to(field(page, "Its English"))
    page.keyboard.type("last night\n")
    expect(english(page).last).to_contain_text("last night")
    expect(field(page, "Its English")).to_be_focused()
    page.keyboard.press("Escape")
    expect(word(page, "昨天")).to_be_focused()

    for key in ("Tab", "F2", "ControlOrMeta+A"):
        page.keyboard.press(key)
    page.keyboard.type("He was at work.\n")
    expect(english(page).last).to_have_text("He was at work.")
    expect(button(page, "Edit").last).to_be_focused()
    page.keyboard.press("ControlOrMeta+z")
    expect(english(page).last).to_contain_text("last night")


def test_an_input_method_is_left_to_compose(browser):
    page = finished(browser.visit_apart("我喜欢"))
    page.clock.install()
    asked = []
    page.on("request", lambda sent: asked.append(sent.post_data_json["q"]))
    pick = start_composing(page, "beijing")
    expect(source(page)).to_have_value("我喜欢beijing")
    page.clock.run_for(1000)
    pick("北京")
    expect(english(page)).to_have_text("I like Beijing")
    assert set(asked) == {"我喜欢北京"}

    # Enter and Escape then belong to the input method.
    button(page, "Edit").click()
    start_composing(page, "ni")
    for key in ("Enter", "Escape"):
        field(page, "Your English").dispatch_event("keydown", {"key": key, "isComposing": True})
    expect(field(page, "Your English")).to_be_visible()
    expect(page.locator(".editor [aria-busy], #notice *")).to_have_count(0)


def test_why_not_answers_in_words_and_names_the_users_corrections(browser):
    page = browser.visit("我喜欢北京的秋天。")
    word(page, "秋天").click()
    page.get_by_text("Why not this?").click()

    def ask(own):
        field(page, "Your translation").fill(own)
        page.keyboard.press("Enter")
        return expect(page.locator("#answer"))

    ask("I like Beijing fall.").to_contain_text("for “fall” in place of “autumn”")
    expect(page.locator("#answer .drawing")).to_contain_text("fall")
    assert not PROGRAMMERS_WORDS.search(page.locator("#answer").text_content())
    ask("I like Beijing autumn").to_contain_text("but for the full stop")
    correct(page, "秋天", "harvest")
    expect(english(page)).to_contain_text("harvest")
    ask("I like Beijing fall.").to_contain_text("always gives 秋天 as “harvest”")
    button(page, "Edit").click()
    field(page, "Your English").fill("I love it.")
    page.keyboard.press("Enter")
    expect(english(page)).to_have_text("I love it.")
    ask("I like Beijing fall.").to_contain_text("gives this sentence as “I love it.”")


def test_the_drawing_downloads_as_the_command_draws_it(browser, small):
    page = browser.visit(WORK)
    word(page, "伦敦").click()
    (sentence,) = small.explain(WORK, svg=True)["sentences"]
    assert downloaded(page, "Download SVG") == sentence["svg"] + "\n"


@pytest.mark.parametrize(("phone", "scheme"), [(False, "light"), (True, "dark")])
def test_axe_finds_no_fault_and_no_text_is_small(browser, phone, scheme):
    page = browser.visit(f"{WORK}卫生部长来了。", phone=phone)
    page.emulate_media(color_scheme=scheme)
    button(page, "Edit").last.click()
    word(page, "伦敦").click()
    page.locator("details").evaluate_all("all => all.forEach(each => { each.open = true })")
    button(page, "Ask").click()
    expect(page.locator("#answer .drawing")).to_be_visible()
    assert (accessibility_faults(page), smallest_text(page) >= 11) == ([], True)
    correct(page, "伦敦", "Londinium")
    page.locator("#show-corrections").click()
    expect(page.locator("#own-list")).to_contain_text("Londinium")
    assert (accessibility_faults(finished(page)), smallest_text(page) >= 11) == ([], True)


def test_a_browser_may_keep_the_files_of_one_release_but_not_the_page(server):
    home = server.http.get("/")
    script = re.search(r'src="(page/(\w+)/main.js)"', home.text)
    assert home.headers["cache-control"] == "no-cache"
    assert "immutable" in server.http.get(script[1]).headers["cache-control"]
    assert server.http.get(script[1].replace(script[2], "earlier")).status_code == 404
