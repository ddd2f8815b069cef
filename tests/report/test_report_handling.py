"""The report by mouse, keyboard and touch, in both themes, on paper, and in two browsers."""

import base64
import shutil
from importlib import resources

import firefox
import pytest
from reading import Reader

import factorscore as fs
from factorscore.display.text import printable

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
AXE = resources.files("axe_playwright_python").joinpath("axe.min.js").read_text()
VIOLATIONS = """async () => (await axe.run({ preload: false })).violations.map(
  (rule) => `${location.hash} ${rule.id}: ${rule.nodes[0].html} ${rule.nodes[0].failureSummary}`)"""
MAIN_TEXT = "() => document.querySelector('main').textContent"
ENTER = "\ue007"


def test_back_restores_a_search_and_a_list(read, wide):
    reader = read(wide)
    reader.page.type("#search", "pg10")
    results = reader.settle().text
    assert reader.click(".hits a").heading == "PG10"
    assert reader.back().text == results
    assert reader.page.input_value("#search") == "pg10"
    assert reader.back().heading == "Passed"

    reader.go("programs").page.fill(".filter", "pg 2")
    reader.click("th button:has-text('Uses')").click("[value=next]")
    listed = reader.text
    reader.page.locator("tbody a").last.scroll_into_view_if_needed()
    depth = reader.page.evaluate("scrollY")
    reader.page.locator("tbody a").last.click()
    assert reader.settle().back().text == listed
    assert reader.page.evaluate("scrollY") == depth > 0
    assert "111 of 1,100" in listed


def test_each_picture_leads_to_what_it_shows(read, nights):
    reader = read(nights / "passed", "#/map")
    dots = reader.page.locator(".scatter .if-wide a")
    titles = dots.locator("title").all_text_contents()
    assert len(titles) >= 5
    for place, title in enumerate(titles):
        dots.nth(place).locator("circle").last.click()  # which fails if another dot covers it
        assert title.startswith(f"{reader.settle().heading} (")
        reader.back()

    box = reader.go("domains").page.text_content(".box title")
    assert box.startswith(f"{reader.click('.box').heading}: ")
    arrow = reader.back().page.locator(".if-wide .arrow").last
    title = arrow.locator("title").text_content()
    arrow.locator(".tip").click()
    assert title.startswith(f"{reader.settle().heading}: ")

    mark = reader.go("grid").page.get_attribute("td .owner", "title")
    assert mark == f"{reader.click('td .owner').heading}, store, owner"
    assert reader.rows("Paragraphs")


def marks(reader, selector):
    return reader.page.locator(selector).evaluate_all("all => all.map((mark) => mark.title)")


def test_the_grid_marks_every_use_and_owner(read, nights):
    result, reader = fs.load(nights / "passed"), read(nights / "passed", "#/grid")
    users = result.aggregate_programs.merge(result.aggregates[["aggregate", "name"]])
    titles = (users["program"] + " → " + users["name"] + ", " + users["access"]).map(printable)
    assert sorted(marks(reader, "td .mark:not(.owner)")) == sorted(titles[~users["is_owner"]])
    assert sorted(marks(reader, "td .owner")) == sorted(titles[users["is_owner"]] + ", owner")


def test_a_large_grid_pages_through_every_use(read, wide):
    reader = read(wide, "#/grid")
    seen = reader.page.evaluate("""() => {
      const seen = [];
      const turn = (side) => {
        const next = document.querySelector(`.${side} [value=next][aria-disabled=false]`);
        next?.click();
        return next;
      };
      do {
        do seen.push(...[...document.querySelectorAll("td .mark")].map((mark) => mark.title));
        while (turn("down"));
      } while (turn("across"));
      return seen;
    }""")
    assert len(set(seen)) == len(seen) == len(fs.load(wide).aggregate_programs)
    reader.page.click(".sketch", position={"x": 2, "y": 20})
    assert reader.page.inner_text(".across output") == "1–44 of 1,100"


def test_by_keyboard_alone(read, nights):
    reader = read(nights / "passed")
    keyboard, focused = reader.page.keyboard, reader.page.locator(":focus")
    keyboard.type("/account")
    reader.settle()
    keyboard.press("Enter")
    assert reader.settle().heading == focused.text_content() == "ACCOUNT"
    reader.go("grid").page.focus("td .mark")
    first = focused.get_attribute("title")
    keyboard.press("ArrowRight")
    second = focused.get_attribute("title")
    assert second != first
    keyboard.press("Enter")
    assert second.startswith(reader.settle().heading)


def swipe(reader, selector, across, down):
    """From a point of it that is on the screen."""
    reader.page.evaluate("scrollTo(0, 0)")
    top = reader.page.locator(selector).bounding_box()["y"]
    x, y = 300, max(top + 40, 420)
    session = reader.page.context.new_cdp_session(reader.page)
    session.send(
        "Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]}
    )
    for step in range(1, 9):
        point = {"x": x + across * step / 8, "y": y + down * step / 8}
        session.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_swipe_scrolls_the_page_and_names_stay_in_view(read, nights):
    reader = read(nights / "passed", "#/grid", **PHONE)
    name = reader.page.locator("th[scope=row]").first
    left = name.bounding_box()["x"]
    swipe(reader, ".grid .scroll", across=-200, down=0)
    reader.page.wait_for_function("() => document.querySelector('.scroll').scrollLeft > 100")
    assert name.bounding_box()["x"] == pytest.approx(left, abs=1)
    for view, picture in (("grid", ".grid .scroll"), ("map", ".scatter")):
        reader = read(nights / "passed", f"#/{view}", **PHONE)
        swipe(reader, picture, across=0, down=-200)
        reader.page.wait_for_function("() => scrollY > 50")


@pytest.mark.parametrize(
    "options", [{"color_scheme": "light"}, {"color_scheme": "dark", **PHONE}], ids=["wide", "phone"]
)
def test_every_view_is_accessible_and_fits(read, nights, options):
    reader = read(nights / "failed", **options)
    views = reader.crawl()
    assert len(views) >= 25
    reader.page.evaluate(AXE)
    faults = []
    for view in views:
        faults += reader.follow(view).page.evaluate(VIOLATIONS)
        width = reader.page.evaluate("document.documentElement.scrollWidth")
        assert width <= reader.page.viewport_size["width"], view
    assert faults == []


def test_the_theme_follows_the_system_until_it_is_switched(read, nights):
    reader = read(nights / "passed", color_scheme="dark")
    colour = "getComputedStyle(document.body).backgroundColor"
    assert reader.page.evaluate(colour) == "rgb(20, 24, 29)"
    assert reader.click("#theme").page.evaluate(colour) == "rgb(255, 255, 255)"


def test_paper_is_not_narrowed_by_a_search_or_a_page(read, wide):
    result, reader = fs.load(wide), read(wide)
    whole = reader.printed()
    reader.search("PG77")
    assert reader.printed() == whole
    for datum in result.aggregate_fields["datum"]:
        assert datum in whole
    reader.go("aggregate", result.aggregates["name"][0]).page.fill(".filter >> nth=0", "PG77")
    printed = reader.printed()
    for program in result.aggregate_programs.query("aggregate == 1")["program"]:
        assert f"{program}\t" in printed
    assert reader.page.pdf().startswith(b"%PDF")


def test_firefox_shows_what_chromium_does(read, nights, tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("firefox is not on the PATH")
    chromium = read(nights / "failed")
    with firefox.started(program, tmp_path) as tab:
        url = (nights / "failed/report.html").as_uri()
        tab.in_tab("browsingContext.navigate", url=url, wait="complete")
        reader = Reader(tab).settle()
        tab.run(AXE)
        assert tab.evaluate(VIOLATIONS) == []
        for view in chromium.crawl():
            expected = chromium.follow(view).page.evaluate(MAIN_TEXT)
            assert reader.follow(view).page.evaluate(MAIN_TEXT) == expected
        tab.press("/loan")
        reader.settle()
        tab.press(ENTER)
        assert reader.settle().rows("Fields") == chromium.go("aggregate", "LOAN").rows("Fields")
        assert base64.b64decode(tab.in_tab("browsingContext.print")["data"]).startswith(b"%PDF")
        assert tab.faults == []
