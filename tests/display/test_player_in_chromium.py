"""How the player behaves in a browser."""

from browsing import HOSTILE, faults_in_each_view
from support import call, script

from ladder.display import player
from ladder.run import Event, Part


def test_stepping_by_key_and_mouse_with_hostile_text(model, page, tmp_path):
    model.says(HOSTILE, call("read_supplier_status", supplier_id="supplier_a"))
    script("06c", HOSTILE, "--trace", "run.html")
    page.goto((tmp_path / "run.html").as_uri())
    who, text = page.locator(".who"), page.locator(".detail .text")
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    assert who.inner_text().startswith("Model") and text.inner_text() == HOSTILE
    assert "so far: 10 " in page.locator(".tokens").inner_text()
    page.get_by_role("button", name="Next").click()
    page.get_by_role("button", name="Next").click()
    assert "Request 2" in who.inner_text() and page.locator("mark").count() == 2
    assert page.locator("mark").first.inner_text() == HOSTILE
    assert ".create(" in page.locator("li.now").first.inner_text()
    page.keyboard.press("End")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowLeft")
    assert who.inner_text().startswith("Tool") and "tools/call" in page.inner_text(".detail")
    assert "so far: 20 " in page.locator(".tokens").inner_text()
    page.locator(".column").first.click()
    assert who.inner_text().startswith("User") and text.inner_text() == HOSTILE
    assert page.title() != "owned" and page.locator("img").count() == 0


def test_the_mark_starts_in_the_right_place_after_an_emoji(page, tmp_path):
    texts = ["🚚🚚", "🚚🚚\nnew"]
    events = [Event("sent", "", "", parts=(Part("user message", text),)) for text in texts]
    (tmp_path / "run.html").write_text(player.page("A run", "", events), "utf-8")
    page.goto((tmp_path / "run.html").as_uri())
    page.keyboard.press("End")
    assert page.inner_text("mark") == "new"


def test_a_run_in_which_nothing_happened_says_so(page, tmp_path):
    (tmp_path / "run.html").write_text(player.page("A run", "No model.", []), "utf-8")
    page.goto((tmp_path / "run.html").as_uri())
    assert "No model." in page.inner_text("main")


def test_every_step_is_accessible_and_whole(page, tmp_path):
    script("06c", "--trace", "run.html")
    page.goto((tmp_path / "run.html").as_uri())
    for _ in range(8):
        assert faults_in_each_view(page) == []
        page.keyboard.press("ArrowRight")
