"""The report in Chromium. Without it these tests skip, or fail if FEWLABEL_REQUIRE_BROWSER is set."""

import os
import shutil
from itertools import combinations

import pytest
from playwright.sync_api import sync_playwright
from report_runs import CASES, MARKUP, WORLD, page_of, run_of

BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        (pytest.fail if os.environ.get("FEWLABEL_REQUIRE_BROWSER") else pytest.skip)(
            "chromium is not on PATH"
        )
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def show(browser, tmp_path):
    """Open a case's report from a file, and check afterwards that it asked for nothing and logged nothing."""
    page = browser.new_page(offline=True, viewport={"width": 1200, "height": 900})
    file = tmp_path / "report.html"
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))

    def open_case(case):
        file.write_text(page_of(case), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_case
    page.close()
    assert requests == [file.as_uri()] and not messages


def inside(box, frame):
    return all(box[edge] >= frame[edge] - 1 for edge in ("left", "top")) and all(
        box[edge] <= frame[edge] + 1 for edge in ("right", "bottom")
    )


@pytest.mark.parametrize("case", CASES)
def test_everything_fits_on_a_desktop_and_a_phone(show, case):
    page = show(case)
    links = page.eval_on_selector_all("nav a", "links => links.map(link => link.hash.slice(1))")
    assert links == page.eval_on_selector_all("section", "sections => sections.map(section => section.id)")
    for plot in page.locator("svg[role=img]").all():
        frame = plot.evaluate("node => node.getBoundingClientRect().toJSON()")
        assert all(inside(box, frame) for box in plot.locator("> *").evaluate_all(BOXES) if box["width"])
    for width in (1200, 375):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_fifty_classes_have_their_own_colours_and_tags_that_do_not_overlap(show):
    page = show("fifty classes")
    colours = page.eval_on_selector_all(".tag rect", "tags => tags.map(tag => getComputedStyle(tag).fill)")
    assert len(set(colours)) == page.locator(".legend li").count() == 50
    for one, other in combinations(page.eval_on_selector_all(".tag rect", BOXES), 2):
        assert (
            abs(one["x"] - other["x"]) > 0.8 * one["width"]
            or abs(one["y"] - other["y"]) > 0.8 * one["height"]
        )


def test_the_map_marks_given_and_flagged_rows_and_singles_out_a_class(show):
    page, run = show("two classes"), run_of("two classes")
    counts = [page.locator(f".plot > svg .{mark}").count() for mark in ("given", "dot", "ring")]
    assert counts[:2] == [30, 370]
    assert max(run.flag_counts.values()) <= counts[2] <= sum(run.flag_counts.values())
    page.locator(".legend li", has_text="dog").hover()
    opacity = "node => Number(getComputedStyle(node).opacity)"
    cat, dog = (page.locator(f".dot.c{code}").first.evaluate(opacity) for code in (0, 1))
    assert cat < 0.2 and dog == 1


def test_the_confusion_table_follows_the_order_of_its_names(show):
    page, model = show("a million rows"), run_of("a million rows").model
    order = [
        model.classes_.tolist().index(name) for name in page.locator(".matrix tbody .clip").all_inner_texts()
    ]
    cells = [int(cell.replace("·", "0")) for cell in page.locator(".matrix td").all_inner_texts()]
    assert order != sorted(order) and cells == model.assessment_.confusion[order][:, order].ravel().tolist()


def test_markup_is_shown_as_text(show):
    page = show("markup")
    assert page.title() == f"Labels for {MARKUP[2]}"
    assert page.locator("script, img, bdi *").count() == 0
    for place in (".legend .clip", "#columns .roomy .clip", "#check thead .clip", "#accuracy .note"):
        assert set(MARKUP) <= set(page.locator(place).all_text_contents())


def test_non_latin_names_arrive_whole_and_keep_their_direction(show):
    page = show("non-Latin")
    names = page.locator(".legend .clip")
    assert sorted(names.all_inner_texts()) == sorted(WORLD) and "动物.xlsx" in page.inner_text("h1")
    directions = names.evaluate_all("names => names.map(name => getComputedStyle(name).direction)")
    assert directions.count("rtl") == 2
