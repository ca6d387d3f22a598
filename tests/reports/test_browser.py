import shutil

import pytest

import nap_jax
from nap_jax.reports.pages import evaluation_page
from nap_jax.workflows.index import write_index

NAME = "a&amp; #1 100%"
A4_INSIDE_MARGINS = 703


@pytest.fixture(scope="module")
def folder(made_up, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    result, expert = made_up(8)
    result.save(folder, NAME, expert=expert)
    write_index(folder, {"bad.edf": "<b>bad.edf: it cannot be read."})
    cohort = nap_jax.Cohort(dict.fromkeys(["<b>", "c"], nap_jax.evaluate(result.hypnogram, expert)))
    (folder / "evaluation.html").write_text(evaluation_page("<b>", cohort), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if path is None:
        pytest.skip("Chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


def test_a_report_of_eight_hours_is_small_and_keeps_text_as_text(folder):
    page = (folder / f"{NAME}.html").read_bytes()
    assert len(page) < 2e6
    assert b"&lt;script&gt;alert(1)" in page
    assert not any(markup in page for markup in (b"<script", b"<b>", b"<img src=missing"))


@pytest.mark.parametrize("name", [NAME, "index", "evaluation"])
def test_a_page_asks_for_nothing_logs_nothing_and_fits(browser, folder, name):
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.goto((folder / f"{name}.html").as_uri())
    assert (requests, complaints) == ([page.url], [])
    assert page.locator("b, script").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    for media, width in (("screen", 1280), ("print", A4_INSIDE_MARGINS)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_index_links_to_the_report(browser, folder):
    page = browser.new_page()
    page.goto((folder / "index.html").as_uri())
    page.get_by_role("link").click()
    assert page.locator("h1").inner_text() == NAME
