"""The timeline and the site, in headless Chromium with no network."""

import os
import shutil
from importlib.util import find_spec

import pytest
from support import ladder, need, need_extra, script

HOSTILE = (
    "<img src=x onerror=\"document.title='owned'\"></div><script>document.title='owned'</script>"
)
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture
def page():
    browser = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    )
    need(browser and find_spec("playwright"), "needs Chromium, and: pip install playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser, args=FLAGS)
        page = chromium.new_context(offline=True).new_page()
        page.set_default_timeout(120_000)
        problems = []
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.on("pageerror", lambda error: problems.append(error))
        yield page
        chromium.close()
    assert problems == []


def test_a_trace_shows_each_stage_and_keeps_text_as_text(model, page, tmp_path):
    model.says(
        HOSTILE, '{"tool": "read_supplier_status", "arguments": {"supplier_id": "supplier_a"}}'
    )
    script("06c", HOSTILE, "--trace", "run.html")
    page.goto((tmp_path / "run.html").as_uri())
    assert page.title() != "owned" and page.locator("img, script").count() == 0
    assert page.locator(".proposed .text").first.inner_text() == HOSTILE
    assert "10 tokens" in page.locator(".proposed small").first.inner_text()
    assert all(page.locator(f".{kind}").count() for kind in ("refused", "checked", "returned"))
    page.locator(".sent summary").first.click()
    assert "Choose the one tool" in page.locator(".sent .text").first.inner_text()


def test_the_site_has_navigation_and_search_offline(page, tmp_path):
    need_extra("site")
    done = ladder("site")
    assert (done.returncode, done.stderr) == (0, "")  # Sphinx warns of any broken link.
    page.goto((tmp_path / "site/index.html").as_uri())
    assert page.locator("article img").first.evaluate("image => image.naturalWidth") > 0
    page.locator('.sidebar-tree a[href*="notebooks/06c"]').click()
    assert "truck_99" in page.locator(".ladder-run").first.inner_text()
    page.locator("input.sidebar-search").fill("tetration")
    page.keyboard.press("Enter")
    page.locator('#search-results a[href*="docs/agent"]').click()
    assert "The agent" in page.locator("h1").inner_text()


def test_the_site_does_not_overwrite_another_folder(tmp_path):
    need_extra("site")
    (tmp_path / "index.html").write_text("mine")
    assert ladder("site", "--out", ".").returncode == 2
    assert (tmp_path / "index.html").read_text() == "mine"
