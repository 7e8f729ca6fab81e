import os
import shutil
from contextlib import contextmanager
from typing import NamedTuple

import pytest
from playwright.sync_api import Page, expect, sync_playwright

import sim
from tests.commands import cli
from tests.reports.cases import COMMANDS, DESKTOP, set_theme

PUT_BACK = """() => {
  scrollTo(0, 0);
  for (const details of document.querySelectorAll("details")) details.open = false;
  for (const slider of document.querySelectorAll("input")) {
    if (slider.value === slider.defaultValue) continue;
    slider.value = slider.defaultValue;
    slider.dispatchEvent(new Event("input"));
  }
}"""
CHARTS_FIT = """() => [...document.querySelectorAll(".chart")].every(
  (chart) => Math.abs(chart.querySelector(".main-svg").clientWidth - chart.clientWidth) <= 1)"""


@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI_NEEDS_BROWSER") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("reports")
    sim.run(sim.load("heavy_coding", runs=3, turns=20), jobs=1).save_logs(made / "my-secret-project")
    return made


@pytest.fixture
def written(folder, monkeypatch):
    """The report of one of `COMMANDS`, and what the command printed. Each is run once."""
    monkeypatch.chdir(folder)

    def written(name):
        report, printed = folder / f"{name}.html", folder / f"{name}.txt"
        if not printed.exists():
            finished = cli(*COMMANDS[name], "--html", report)
            assert finished.status == ("no winner" in name), finished.err
            printed.write_text(finished.out, encoding="utf-8")
        return report, printed.read_text(encoding="utf-8")

    return written


class Tab(NamedTuple):
    page: Page
    errors: list[str]
    requests: list[str]


def open_tab(browser, path, **device):
    page = browser.new_page(offline=True, **device)
    tab = Tab(page, [], [])
    page.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
    page.on("pageerror", lambda error: tab.errors.append(str(error)))
    page.on("request", lambda request: tab.requests.append(request.url))
    page.goto(path.as_uri())
    expect(page.locator(".chart:has(.cartesianlayer .subplot)")).to_have_count(page.locator("figure").count())
    return tab


@contextmanager
def watched(tab, path):
    """On leaving, the report must have logged no error and asked for nothing but itself."""
    yield tab.page
    assert tab.errors == []
    assert set(tab.requests) == {path.as_uri()}


@pytest.fixture
def opened(browser):
    """A report, drawn in a tab of its own."""

    @contextmanager
    def opened(path, **device):
        tab = open_tab(browser, path, **{"viewport": DESKTOP} | device)
        with tab.page, watched(tab, path):
            yield tab.page

    return opened


@pytest.fixture(scope="package")
def tabs():
    return {}


@pytest.fixture
def shown(browser, written, tabs):
    """The report of one of `COMMANDS`, in a tab that tests share, since it is slow to load."""

    def shown(name, viewport=DESKTOP):
        path, _ = written(name)
        if name not in tabs:
            tabs[name] = open_tab(browser, path, viewport=viewport)
        page = tabs[name].page
        page.set_viewport_size(viewport)
        set_theme(page, "light")
        page.evaluate(PUT_BACK)
        page.wait_for_function(CHARTS_FIT)
        return watched(tabs[name], path)

    return shown
