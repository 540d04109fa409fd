"""The web page: keys, limits, the network, and a service that goes away."""
# ruff: noqa: F811

import signal
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from pages import (  # noqa: F401
    ENGLISH,
    PROGRAMMERS_WORDS,
    TEXT,
    browser,
    button,
    chromium,
    correct,
    english,
    field,
    finished,
    needs_chromium,
    source,
    use_key,
    word,
)
from servers import Server, free_port

pytestmark = needs_chromium
DOCTOR, DOCTOR_ENGLISH = "医生喜欢汽车。", "The doctor likes cars."


class Restartable(ExitStack):
    """A server that can come back at the same address."""

    def __init__(self, **settings):
        super().__init__()
        self._settings = {"port": free_port(), **settings}

    def start(self):
        server = self.enter_context(Server(**self._settings))
        self.url, self.process = server.url, server.process


@pytest.fixture(scope="module")
def server(fixed_toy_model):
    model = fixed_toy_model.with_name("network")
    limits = {"max_characters": 40, "max_body_bytes": 4000}
    with Restartable(model=model, workers=1, api_keys="sesame", **limits) as running:
        running.start()
        yield running


def with_key(page):
    use_key(page, "sesame")
    expect(english(page)).to_have_text(ENGLISH)
    return finished(page)


def test_a_key_is_asked_for_without_taking_the_focus_and_a_wrong_one_is_named(browser):
    page = browser.visit("")
    source(page).fill("老师在北京")
    expect(page.get_by_role("alert")).to_contain_text("This service needs a key")
    page.keyboard.type("购买苹果。")
    expect(source(page)).to_have_value(TEXT)
    for wrong in ("barley", "芝麻"):
        use_key(page, wrong)
        expect(page.locator("#key-state")).to_contain_text("does not accept that key")
    use_key(page, "sesame")
    expect(page.locator("#key-state")).to_contain_text("The key is accepted")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.reload()
    expect(english(page)).to_have_text(ENGLISH)
    expect(browser.visit_beside(page).get_by_role("alert")).to_contain_text("needs a key")


def test_the_network_is_the_default_and_can_be_compared_with_the_rules(browser):
    page = with_key(browser.visit())
    expect(page.get_by_label("Decoder").locator(":checked")).to_have_text("rules and the network")
    page.get_by_label("Compare with").select_option("hiero/none")
    expect(english(finished(page))).to_have_text([ENGLISH, ENGLISH])
    asked = [sent.post_data_json for sent in page.requests() if sent.url.endswith("/explain")]
    assert [each["quality"] for each in asked[-2:]] == ["best", "fast"]


def test_a_limit_is_told_in_plain_words(browser):
    page = with_key(browser.visit())
    source(page).fill(TEXT * 5)
    too_long = "This is longer than the limit of 40 characters. Translate it in parts."
    expect(page.locator("#error")).to_have_text(too_long)
    expect(english(page)).to_have_count(0)
    for copies, said in ((5, too_long), (500, "This is larger than the limit of 4,000 bytes.")):
        file = {"name": "a.txt", "mimeType": "text/plain", "buffer": (TEXT * copies).encode()}
        page.locator("#file").set_input_files(file)
        expect(page.locator("#file-state")).to_have_text(said)
    assert not PROGRAMMERS_WORDS.search(page.locator("main").inner_text())
    source(page).fill(DOCTOR)
    expect(page.locator("#error")).to_be_empty()


def test_a_paused_service_times_out_and_the_page_carries_on(browser, server):
    page = with_key(browser.visit_apart())
    page.clock.install()
    server.process.send_signal(signal.SIGSTOP)
    try:
        with page.expect_request("**/explain"):
            source(page).fill(DOCTOR)
        page.clock.run_for(11_000)
        expect(page.get_by_role("alert")).to_contain_text("The service cannot be reached.")
    finally:
        server.process.send_signal(signal.SIGCONT)
    page.clock.run_for(2000)
    expect(english(page)).to_have_text(DOCTOR_ENGLISH)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_slow_answer_is_waited_for_and_a_busy_service_is_asked_again(browser):
    page = with_key(browser.visit_apart())
    page.clock.install()
    held = []
    page.route("**/explain", lambda route: held.append(route), times=1)
    with page.expect_request("**/explain"):
        source(page).fill(DOCTOR)
    for _ in range(3):
        with page.expect_request_finished(lambda sent: sent.url.endswith("/health/live")):
            page.clock.run_for(5000)
    expect(page.get_by_role("alert")).to_have_count(0)
    held[0].fulfill(status=429, json={"error": "too much is arriving at once; try again"})
    expect(page.get_by_role("alert")).to_contain_text("The service is busy.")
    page.clock.run_for(2000)
    expect(english(page)).to_have_text(DOCTOR_ENGLISH)


def test_the_page_recovers_by_itself_from_a_restart(browser, server):
    page = with_key(browser.visit())
    server.close()
    try:
        source(page).fill(TEXT + DOCTOR)
        expect(page.locator("#error")).to_contain_text("The service cannot be reached.")
        expect(english(page)).to_have_text([ENGLISH])
        correct(page, "汽车", "vans")
        expect(page.locator("#correcting")).to_contain_text("Not saved")
    finally:
        server.start()
    expect(english(page)).to_have_text([ENGLISH, DOCTOR_ENGLISH])
    expect(page.get_by_text("cannot be reached")).to_have_count(0)
    field(page, "Its English").press("Enter")
    expect(english(page).last).to_contain_text("vans")
