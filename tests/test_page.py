"""The web page, in headless Chromium."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import toy
from servers import Server

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium")
TEXT, ENGLISH = "老师在北京购买苹果。", "The teacher buys apples in Beijing."
LIT = re.compile(r"\blit\b")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def server(toy_model):
    with Server(model=toy_model, workers=1, max_characters=200) as running:
        yield running


@pytest.fixture
def visit(browser):
    """Every visit must stay on the server's own host, and raise no error or policy violation."""
    contexts, faults = [], []

    def open_page(server, text=TEXT, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        page.on("request", lambda sent: server.url in sent.url or faults.append(sent.url))
        policy = page.goto(server.url).headers["content-security-policy"]
        assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
        page.get_by_label("Chinese").fill(text)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def word(page, text):
    return page.locator(".line").get_by_text(text, exact=True)


def test_translating_and_examples(visit, server):
    page = visit(server)
    expect(page.locator(".english")).to_have_text(ENGLISH)
    page.locator("#examples button").last.click()
    expect(page.locator(".english")).to_contain_text("{device}")


def test_pointing_lights_the_counterpart_and_the_rule(visit, server):
    page = visit(server)
    for pointed, counterpart in (("苹果", "apples"), ("Beijing", "北京")):
        word(page, pointed).hover()
        expect(word(page, counterpart)).to_have_class(LIT)
        expect(word(page, "老师")).not_to_have_class(LIT)
        expect(page.locator(".node.lit title")).to_contain_text(min(pointed, counterpart).lower())


def test_a_node_opens_its_rule_features_and_probabilities(visit, server):
    page = visit(server, "老师在火星购买苹果。")
    page.locator(".node", has_text="X1").first.click()
    expect(page.locator(".rule")).to_contain_text("X1")
    expect(page.locator(".detail")).to_contain_text("target given source")
    bars = page.locator(".chart progress").evaluate_all("bars => bars.map(bar => bar.value)")
    assert sum(bars) == pytest.approx(1)


def test_comparing_shows_a_parse_beside_the_default(visit, server):
    page = visit(server)
    page.get_by_label("Compare with").select_option("forest")
    expect(page.locator("#results h2")).to_have_text(
        ["English, by hiero, neural reordering", "English, by forest"]
    )
    expect(page.locator(".parse pre")).to_contain_text("(P 在)")
    left, right = (each.bounding_box() for each in page.locator("#results > section").all())
    assert left["y"] == right["y"]


def test_correcting_by_keyboard_is_kept_downloaded_and_private(visit, server, toy_model, tmp_path):
    page = visit(server, "医生喜欢蝴蝶。")
    word(page, "医生").focus()
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.get_by_label("Your own").fill("butterflies")
    page.keyboard.press("Enter")
    expect(page.locator(".english")).to_have_text("The doctor likes butterflies.")
    page.reload()
    with page.expect_download() as saved:
        page.get_by_text("Download as a glossary").click()
    saved.value.save_as(path := tmp_path / saved.value.suggested_filename)
    assert (
        "butterflies"
        in toy.command(
            "translate", "--model", toy_model, "--glossary", path, stdin="蝴蝶".encode()
        )[1].lower()
    )
    expect(visit(server, "医生喜欢蝴蝶。").locator(".english")).to_have_text(
        "The doctor likes Hudie.", ignore_case=True
    )
    page.get_by_label("Remove 蝴蝶").click()
    expect(page.locator("#corrections")).to_be_hidden()


def test_another_translation_can_be_chosen(visit, server):
    page = visit(server, "喜欢")
    word(page, "喜欢").click()
    other = page.locator(".choices button").nth(1)
    chosen = other.text_content()
    other.click()
    expect(page.locator(".english")).to_have_text(chosen[0].upper() + chosen[1:])


def test_why_not_and_the_drawing_as_a_file(visit, server, toy_model):
    page = visit(server)
    page.get_by_text("Why not this?").click()
    page.get_by_label("Your translation").fill("The teacher buys zebras in Beijing.")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("writes: zebras")
    with page.expect_download() as saved:
        page.get_by_text("Download SVG").click()
    assert (
        saved.value.path().read_text("utf-8")
        == toy.command("explain", TEXT, "--svg", "--model", toy_model)[1]
    )


def test_markup_stays_text(visit, server):
    markup = '<img src="x" onerror="alert(1)">'
    page = visit(server, f"老师喜欢{markup}。")
    expect(page.locator(".english")).to_contain_text(markup)
    word(page, "喜欢").click()
    page.get_by_label("Your own").fill("<b>x</b>")
    page.keyboard.press("Enter")
    expect(page.locator(".english")).to_contain_text("<b>x</b>")
    expect(page.locator("main img, main b, main script")).to_have_count(0)


def test_nothing_is_wider_than_a_phone(visit, server):
    page = visit(server, "老师在北京购买苹果" * 9, viewport={"width": 360, "height": 700})
    page.locator(".node").first.click()
    assert page.locator("html").evaluate("page => page.scrollWidth") == 360


def test_the_network_is_the_default_and_can_be_compared_with_the_rules(visit, toy_network_model):
    with Server(model=toy_network_model, workers=1) as server:
        page = visit(server)
        expect(page.locator("h2").first).to_have_text("English, by rules and the network")
        asked = []
        page.on("request", lambda sent: asked.append(sent.post_data_json["quality"]))
        page.get_by_label("Compare with").select_option("hiero/maxent")
        expect(page.locator(".english")).to_have_text([ENGLISH, ENGLISH])
        assert asked == ["best", "fast"]


def test_a_key_is_asked_for_and_errors_are_shown(visit, toy_model):
    with Server(model=toy_model, workers=1, api_keys="sesame", max_characters=20) as server:
        page = visit(server)
        expect(page.get_by_role("alert")).to_contain_text("API key")
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.locator(".english")).to_have_text(ENGLISH)
        page.get_by_label("Chinese").fill(TEXT * 3)
        expect(page.get_by_role("alert")).to_contain_text("limit of 20 characters")
        expect(page.locator(".english")).to_have_count(0)
    page.get_by_label("Chinese").fill(TEXT)
    expect(page.get_by_role("alert")).to_have_text("The service cannot be reached.")
