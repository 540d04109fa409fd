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
_PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
_RESET = """([text, stored]) => {
    sessionStorage.clear();
    sessionStorage.setItem("tiaoxu-text", text);
    localStorage.clear();
    Object.assign(localStorage, stored);
    scrollTo(0, 0);
}"""
TEXT, ENGLISH = "老师在北京购买苹果。", "The teacher buys apples in Beijing."
PROGRAMMERS_WORDS = re.compile(r"[_⟦]|TIAOXU|--|\bapi.key:|\bbeam\b|EX\d|\dE")
expect.set_options(timeout=30_000)


class Browser:
    """Its pages must stay on the server's own host, and raise no error or policy violation."""

    def __init__(self, chromium, url):
        self._chromium = chromium
        self._url = url
        self._reused = {}
        self._contexts = []  # of this test alone
        self._faults = []

    def _new_page(self, context):
        page = context.new_page()
        note = self._faults.append
        page.on("pageerror", lambda error: note(error))
        page.on("console", lambda said: "Content Security" in said.text and note(said.text))
        page.on("request", lambda sent: self._url in sent.url or note(sent.url))
        return page

    def _load(self, page):
        policy = page.goto(self._url).headers["content-security-policy"]
        assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
        return page

    def _visit_anew(self, context, text):
        page = self._load(self._new_page(context))
        source(page).fill(text)
        return page

    def visit(self, text=TEXT, *, phone=False, stored=None):
        """As if it were reloaded with this text, and with nothing but `stored` in its storage.

        Tests share the tab, since a new one is slow.
        """
        if phone not in self._reused:
            context = self._chromium.new_context(**_PHONE if phone else {})
            self._reused[phone] = self._new_page(context)
            self._reused[phone].goto(f"{self._url}/health/live")
        self._reused[phone].evaluate(_RESET, [text, stored])
        return self._load(self._reused[phone])

    def visit_apart(self, text=TEXT):
        """In a profile of its own: for another user, or for a test that takes over the clock."""
        self._contexts.append(self._chromium.new_context())
        return self._visit_anew(self._contexts[-1], text)

    def visit_beside(self, page, text=TEXT):
        """In a second tab."""
        return self._visit_anew(page.context, text)

    def end_test(self):
        while self._contexts:
            self._contexts.pop().close()
        for page in self._reused.values():
            page.unroute_all()
            for other in page.context.pages[1:]:
                other.close()
        faults = self._faults.copy()
        self._faults.clear()
        assert faults == []


@pytest.fixture(scope="module")
def chromium(server):
    with sync_playwright() as playwright:
        yield Browser(
            playwright.chromium.launch(executable_path=shutil.which(_PROGRAM)), server.url
        )


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.end_test()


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
