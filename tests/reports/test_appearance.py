"""How the reports look on the first screen, on a phone, in each theme and in print."""

import re

import pytest

from tests.reports.cases import COMMANDS, DESKTOP, PHONE, set_theme

LEAST_CONTRAST = 4.5  # WCAG 2, level AA, for ordinary text
TEXTS = """() => {
  for (const each of document.querySelectorAll("details")) each.open = true;
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement, range = document.createRange();
    range.selectNode(node);
    const { left, right, width } = range.getBoundingClientRect();
    if (!node.data.trim() || !width || parent.closest("#js-plotly-tester")) continue;
    let behind = parent;
    while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
    const style = getComputedStyle(parent);
    const frame = (parent.closest(".chart, .table, .copyable") ?? document.body).getBoundingClientRect();
    found.push({
      text: node.data.slice(0, 60),
      is_whole: left >= frame.left - 1 && right <= Math.min(frame.right, innerWidth) + 1,
      is_in_a_chart: parent instanceof SVGElement,
      ink: parent instanceof SVGElement ? style.fill : style.color,
      paper: getComputedStyle(behind).backgroundColor,
    });
  }
  return found;
}"""


def luminance(colour):
    """As WCAG 2 defines it, of a colour such as `rgb(34, 34, 34)`."""
    channels = [int(each) / 255 for each in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (
        each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(text):
    darker, lighter = sorted(map(luminance, (text["ink"], text["paper"])))
    return (lighter + 0.05) / (darker + 0.05)


def assert_legible(page, theme):
    texts = page.evaluate(TEXTS)
    assert any(words["is_in_a_chart"] for words in texts)
    assert [words["text"] for words in texts if not words["is_whole"]] == []
    assert [words for words in texts if contrast(words) < LEAST_CONTRAST] == []
    assert {luminance(words["paper"]) < 0.5 for words in texts} == {theme == "dark"}


def assert_the_answer_and_a_chart_come_first(page):
    for part in ("h1", ".chart"):
        box = page.locator(part).first.bounding_box()
        assert 0 <= box["y"] <= page.viewport_size["height"] - box["height"], part


@pytest.mark.parametrize("name", COMMANDS)
def test_the_first_screen_has_the_answer_and_on_a_phone_every_word_is_legible(name, shown):
    with shown(name, PHONE) as page:
        assert_the_answer_and_a_chart_come_first(page)
        for theme in ("light", "dark"):
            set_theme(page, theme)
            assert_legible(page, theme)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.locator("td:not(:empty):not(:visible)").all_text_contents() == []
    with shown(name, DESKTOP) as page:
        assert_the_answer_and_a_chart_come_first(page)


def test_a_report_that_opens_dark_is_printed_dark_on_white(written, opened):
    with opened(written("team")[0], color_scheme="dark") as page:
        assert_legible(page, "dark")
        # A browser lays out the sheets straight after this event.
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        inks = page.eval_on_selector_all(".chart text", "all => all.map(text => getComputedStyle(text).fill)")
        assert min(contrast({"ink": ink, "paper": "rgb(255, 255, 255)"}) for ink in inks) >= LEAST_CONTRAST
        page.evaluate("dispatchEvent(new Event('afterprint'))")
        assert_legible(page, "dark")


def test_a_tap_reads_a_chart_and_keeps_its_zoom(written, opened):
    with opened(written("one run that stalls")[0], viewport=PHONE, has_touch=True, is_mobile=True) as page:
        chart, ends = page.locator(".chart").first, "chart => chart._fullLayout.xaxis.range"
        whole = chart.evaluate(ends)
        chart.locator('[data-title="Zoom in"]').tap()
        zoomed = chart.evaluate(ends)
        chart.locator(".nsewdrag").tap(force=True)
        chart.locator(".hovertext").first.wait_for()
        page.wait_for_timeout(400)  # longer than a double click
        assert chart.evaluate(ends) == zoomed != whole
