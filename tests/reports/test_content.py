"""What the reports of `--html` say and do, in a real browser."""

import shlex
import sys

import pytest
from playwright.sync_api import expect

import sim
from tests.commands import cli
from tests.experiments.cases import STEADY, saved
from tests.reports.cases import COMMANDS, HOSTILE, SCENARIO, drawing, hover
from tests.support import SMALL, rounds, write_trace


@pytest.mark.parametrize("name", COMMANDS)
def test_a_report_opens_offline_with_its_answer_and_says_what_it_is(name, written, shown):
    with shown(name) as page:
        assert page.locator("h1").text_content() in " ".join(written(name)[1].replace("`", "").split())
        assert page.locator("h1").text_content().endswith(".")
        assert drawing(page)
        assert "The workload" in page.locator("#about").inner_text()
        assert "pip install" in page.locator("#recipe").inner_text()
        whole = page.locator("body").inner_text()
        assert whole.count("pip install") == 1
        assert "`" not in whole
        assert {"Token", "Compaction"} <= set(page.locator("#words dt").all_text_contents())


def test_backticks_become_code_and_what_is_in_them_stays_text(tmp_path):
    sim.compare({"`<img>`": STEADY, "b": sim.load(STEADY, turns=2)}, jobs=1).save_html(tmp_path / "a.html")
    report = (tmp_path / "a.html").read_text(encoding="utf-8").partition("<script")[0]
    assert "<code>&lt;img&gt;</code>" in report
    assert "<img>" not in report


def test_hiding_a_part_of_the_context_takes_only_that_part_away(opened, tmp_path):
    # Three rounds of 900 + 100 tokens on a base of 1,000.
    sim.run(sim.load(STEADY, turns=3, runs=1)).save_html(tmp_path / "report.html")
    top = """chart => Math.max(...chart.calcdata
        .filter(([{ trace }]) => trace.stackgroup && trace.visible === true).flat().map(point => point.y))"""
    with opened(tmp_path / "report.html") as page:
        chart = page.locator(".chart").first
        assert chart.evaluate(top) == 4000
        base = chart.locator(".traces", has_text="Base")
        base.locator(".legendtoggle").click()
        expect(base).to_have_css("opacity", "0.5")
        assert chart.evaluate(top) == 3000


@pytest.mark.parametrize("name", ["one run that stalls", "run that stalls at its last event"])
def test_a_stall_is_marked_inside_the_axes(name, shown):
    with shown(name) as page:
        chart = page.locator(".chart").first
        (stall,) = chart.evaluate("chart => chart.data.filter(({ name }) => /stall/i.test(name))")
        for side in "xy":
            low, high = chart.evaluate(f"chart => chart._fullLayout.{side}axis.range")
            assert low <= stall[side][-1] <= high


def test_a_run_shows_what_became_of_past_turns(shown):
    with shown("run") as page:
        fates = page.locator("figure", has_text="past turn").locator(".legendtext").all_text_contents()
    assert {"Word for word", "Summarised once"} <= set(fates)


@pytest.mark.parametrize("name", ["sweep", "tune", "advise"])
def test_after_back_the_figures_are_those_of_the_sliders(name, written, opened):
    def state():
        return page.get_by_role("slider").first.input_value(), page.locator(".controls").inner_text()

    with opened(written(name)[0]) as page:
        figures = dict([state()])
        for key in ("Home", "ArrowRight", "End"):
            page.get_by_role("slider").first.press(key)
            figures.update([state()])
        page.get_by_role("slider").first.fill(list(figures)[1])
        page.goto("about:blank")
        page.go_back()
        expect(page.locator("#reading dd").first).to_be_visible()
        stop, shown = state()
    assert len(set(figures.values())) > 1
    assert shown == figures[stop]


@pytest.mark.parametrize(
    ("name", "stop", "words"),
    [
        ("sweep", 0, "--set window=60000"),
        ("tune", 0, "autocompact_buffer: 10K"),
        ("advise", 5, '"autoCompactWindow": 200000'),
    ],
)
def test_the_settings_to_copy_follow_the_slider(name, stop, words, shown):
    with shown(name) as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        box, slider = page.locator("#chosen"), page.get_by_role("slider").first
        slider.press("End")
        expect(box).not_to_contain_text(words)
        slider.fill(str(stop))
        box.get_by_role("button").click()
        expect(box.get_by_role("button")).to_have_text("Copied")
        assert words in page.evaluate("navigator.clipboard.readText()")


def test_the_scenario_of_a_tuned_setting_loads(shown, tmp_path):
    with shown("tune") as page:
        page.get_by_role("slider").press("End")
        (tmp_path / "chosen.yaml").write_text(page.locator("#chosen pre").text_content())
    assert sim.load(tmp_path / "chosen.yaml").to_dict()["policy"]["autocompact_buffer"] == 40_000


@pytest.mark.parametrize(
    "command", [["run"], ["sweep", "--vary", "window=20K,30K"], ["compare", "light_chat"]]
)
def test_a_report_names_no_folder(command, tmp_path):
    folder = tmp_path / "secret-client"
    folder.mkdir()
    trace = write_trace(folder / "trace.csv", rounds(1000))
    (folder / "mine.yaml").write_text("preset: reference\nautocompact_buffer: 1K\n")
    scenario = saved(folder, SMALL, {"workload.trace": trace, "policy.preset": str(folder / "mine.yaml")})
    finished = cli(command[0], scenario, *command[1:], "--runs", 2, "--html", tmp_path / "report.html")
    assert finished.status == 0, finished.err
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "trace.csv" in report
    assert "mine.yaml" in report
    assert "secret-client" not in report


@pytest.mark.parametrize(
    ("name", "slider"),
    [
        ("sweep", 0),
        ("tune", 0),
        ("advise", 0),
        ("advise", 1),
        *(("sweep of three keys", each) for each in range(3)),
    ],
)
def test_a_slider_changes_the_chart(name, slider, shown):
    with shown(name) as page:
        seen = []
        for key in ("Home", "End", "Home"):
            page.get_by_role("slider").nth(slider).press(key)
            seen.append((drawing(page), page.locator(".stop").nth(slider).text_content()))
        first, last, again = seen
        assert first[0] != last[0]
        assert first[1] != last[1]
        assert first[1] == again[1]


def test_the_slider_and_the_pointer_read_out_a_cell_as_the_table_has_it(shown):
    with shown("sweep") as page:
        rows = [row.locator("td").all_text_contents() for row in page.locator("#method tbody tr").all()]
        assert [window for window, *_ in rows] == ["60K", "200K", "300K"]
        for stop, (window, cost, *_) in enumerate(rows):
            page.get_by_role("slider").fill(str(stop))
            expect(page.locator(".stop")).to_have_text(window)
            expect(page.locator("#reading dd")).to_have_text(cost)
            assert ("stall" in page.locator("#warning").text_content()) == (window == "60K")
        mark = page.locator(".trace:has(.js-line) .point").nth(1)
        expect(hover(page, mark)).to_contain_text(f"window=200K{rows[1][1].split()[0]}95% interval")


@pytest.mark.parametrize("name", ["sweep", "tune", "advise"])
def test_the_answer_stays_marked_on_its_slider(name, shown):
    with shown(name) as page:
        slider, mark = page.get_by_role("slider").first, page.locator(".mark span").first
        answer = page.locator(".stop").first.text_content()
        assert name == "advise" or answer in page.locator("h1").text_content()
        for key in ("Home", "End"):
            slider.press(key)
            assert mark.text_content().endswith(f": {answer}")


def test_a_zoom_outlasts_a_move_of_the_slider(written, opened):
    with opened(written("sweep")[0]) as page:
        ticks, box = page.locator(".xtick"), page.locator(".nsewdrag").bounding_box()
        whole = ticks.all_text_contents()
        page.mouse.move(box["x"] + 300, box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + 500, box["y"] + 150, steps=3)
        page.mouse.up()
        expect(ticks).not_to_have_text(whole)
        zoomed = ticks.all_text_contents()
        page.get_by_role("slider").press("End")
        expect(page.locator(".stop")).to_have_text("300K")
        assert sorted(ticks.all_text_contents()) == sorted(zoomed)


def test_names_stay_text_on_the_page_and_on_bars(opened, tmp_path):
    scenario = sim.load(SCENARIO, runs=2, turns=20)
    sim.compare(dict.fromkeys(HOSTILE, scenario), jobs=1).save_html(tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        chart = page.locator(".chart").first
        labels = chart.locator(".annotation-text").all_text_contents()
        assert tuple(label.partition(":")[0] for label in labels) == HOSTILE
        assert set(page.locator("td:first-child").all_text_contents()) == set(HOSTILE)
        assert page.locator("h1").text_content().count("<script>") == 1
        for index, name in enumerate(HOSTILE):
            expect(hover(page, chart.locator(".point").nth(index))).to_contain_text(name)
            assert name in page.locator("details pre").nth(index).text_content()


@pytest.mark.parametrize(("others", "where"), [({}, ".xtick"), ({"window": ["200K", "300K"]}, ".legendtext")])
def test_names_stay_text_on_sliders_axes_and_legends(others, where, opened, tmp_path):
    names, title = HOSTILE[:6], "</title>" + " ".join(HOSTILE)
    scenario = sim.load(SCENARIO, runs=2, turns=20, name=title)
    sim.sweep(scenario, {"name": names, **others}, metrics="cost_usd", jobs=1).save_html(
        tmp_path / "report.html"
    )
    with opened(tmp_path / "report.html") as page:
        assert page.title().startswith(title)
        assert tuple(each.removeprefix("Name: ") for each in page.locator(where).all_text_contents()) == names
        for stop, name in enumerate(names):
            page.get_by_role("slider").last.fill(str(stop))
            expect(page.locator(".stop").last).to_have_text(name)


@pytest.mark.parametrize("name", ["run", "compare", "sweep", "sweep of three keys", "tune", "advise", "team"])
def test_the_recipe_gives_the_same_result(name, written, shown, folder):
    _, printed = written(name)
    with shown(name) as page:
        assert "seed 7" in page.locator("#recipe p").text_content()
        command = page.locator("#command").text_content().replace("LOGS", "my-secret-project")
        for link in page.get_by_role("link", name="save").all():
            with page.expect_download() as download:
                link.click()
            download.value.save_as(folder / download.value.suggested_filename)
    again = cli(*shlex.split(command)[1:])
    assert again.out == printed, again.err


def test_advice_names_no_log(written, folder):
    report = written("advise")[0].read_text(encoding="utf-8")
    logs = list((folder / "my-secret-project").iterdir())
    assert logs
    assert [name for name in ("my-secret-project", *(log.name for log in logs)) if name in report] == []


@pytest.mark.parametrize("command", ["run", "compare", "sweep", "tune", "advise", "team"])
@pytest.mark.parametrize("library", ["plotly", "jinja2"])
def test_a_missing_extra_is_reported_before_anything_is_read(command, library, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, library, None)
    finished = cli(command, "no-such-input", "--html", tmp_path / "report.html")
    assert finished.status == 2
    assert "compaction-sim[html]" in finished.err
    assert finished.err.endswith(" plotly jinja2\n")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("path", "why"), [("no/report.html", "cannot be written"), ("report.pdf", ".html")])
def test_a_bad_path_is_reported_before_anything_is_read(path, why, tmp_path):
    finished = cli("run", "no-such-input", "--html", tmp_path / path)
    assert finished.status == 2
    assert why in finished.err
