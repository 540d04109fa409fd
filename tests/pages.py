"""The web page in headless Chromium: fixtures, and the steps that its tests share."""

import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from servers import needs

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_PROGRAM = next(filter(shutil.which, _PROGRAMS), _PROGRAMS[0])
needs_chromium = needs(_PROGRAM)
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
TEXT, ENGLISH = "老师在北京购买苹果。", "The teacher buys apples in Beijing."
PROGRAMMERS_WORDS = re.compile(r"[_⟦]|TIAOXU|--|\bapi.key:|\bbeam\b|EX\d|\dE")
expect.set_options(timeout=6_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which(_PROGRAM))


@pytest.fixture
def visit(browser, server):
    """Every visit must stay on the server's own host, and raise no error or policy violation.

    A visit has a browser profile of its own, unless it is made `beside` another page.
    """
    contexts, faults = [], []

    def open_page(text=TEXT, beside=None, **options):
        if not beside:
            contexts.append(browser.new_context(**options))
        page = (beside.context if beside else contexts[-1]).new_page()
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        page.on("request", lambda sent: server.url in sent.url or faults.append(sent.url))
        policy = page.goto(server.url).headers["content-security-policy"]
        assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
        source(page).fill(text)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def source(page):
    return page.get_by_label("Chinese text")


def english(page):
    return page.locator(".english")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(page, name):
    """The one that can be seen."""
    return page.get_by_role("textbox", name=name, exact=True)


def word(page, text, within="#rows"):
    return page.locator(f"{within} [role=button]").get_by_text(text, exact=True)


def finished(page):
    """Waits for the whole translation."""
    expect(page.locator("#headings button").first).to_be_enabled()
    return page


def correct(page, chinese, own):
    field(page, "Chinese term").fill(chinese)
    field(page, "Its English").fill(own)
    page.keyboard.press("Enter")


def use_key(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def downloaded(page, name):
    with page.expect_download() as saved:
        button(page, name).click()
    return saved.value.path().read_text("utf-8")


def start_composing(page, letters):
    """Types with an input method. Returns the way to pick the Chinese."""
    session = page.context.new_cdp_session(page)
    caret = {"selectionStart": len(letters), "selectionEnd": len(letters)}
    session.send("Input.imeSetComposition", {"text": letters, **caret})
    return lambda chinese: session.send("Input.insertText", {"text": chinese})


def smallest_text(page):
    """In pixels on the screen, of all the text that is rendered."""
    return page.evaluate("""() => {
        const holdsText = (element) => element.matches("input, textarea, select") ||
            [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
        const sizes = [...document.querySelectorAll("body *")]
            .filter((element) => element.checkVisibility() && holdsText(element))
            .map((element) => parseFloat(getComputedStyle(element).fontSize)
                * (element.getScreenCTM?.().a ?? 1));
        return Math.min(...sizes) * visualViewport.scale;
    }""")


def accessibility_faults(page):
    violations = Axe().run(page).response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in violations]
