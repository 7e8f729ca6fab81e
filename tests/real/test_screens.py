"""What the commands on logs print by default: it fits a screen, and has the figures that decide."""

import pytest

import sim
from sim.page.chart import Chart
from tests.logs import making as m
from tests.pages import fits_a_screen, headline, page, shows
from tests.real.test_safe_advice import OPUS, advise, growing


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return growing(tmp_path_factory.mktemp("long"), requests=200, step=3000, base=50_000)


@pytest.fixture(scope="module")
def advised(folder):
    return sim.advise(folder)


def test_the_advice_has_the_dear_figure_beside_the_saving(advised):
    best = advised.to_dict()["advised"]
    savings = best["saving_usd"]["mean"], best["saving_if_dear_usd"]["mean"]
    assert savings[0] > 1.05 * savings[1] and shows(headline(advised), best["window"], *savings)
    assert shows(page(advised), *advised.to_dict()["rework"].values())
    assert fits_a_screen(advised)


def test_the_sketch_marks_the_advised_window_at_its_cost(advised):
    document = advised.to_dict()
    (chart,) = (block for block in advised._page().blocks if isinstance(block, Chart))
    curve, mark = chart.series
    cost = document["monthly_usd"] - document["advised"]["saving_if_dear_usd"]["mean"]
    assert (mark.x, mark.y) == ([document["advised"]["window"]], [pytest.approx(cost)])
    # The search takes the plainest step within half a percent of the bill of the best.
    assert cost <= min(curve.y) + 0.005 * document["monthly_usd"]


def test_advice_with_more_to_say_still_fits(folder, tmp_path):
    (file := tmp_path / "settings.json").write_text('{"autoCompactWindow": 800000}')
    models = ["claude-haiku-4-5", "claude-sonnet-4-5"]
    result = sim.advise(folder, settings=file, apply=True, allowance=5, models=models)
    assert fits_a_screen(result)
    assert all(word in page(result) for word in ("autoCompactWindow", *models))


def test_a_turn_of_one_request_is_not_put_in_the_plural(tmp_path):
    growing(tmp_path, "a", requests=5)
    result = sim.advise(growing(tmp_path, "b", requests=5, day=9), changed="2026-12-05")
    assert "1 request" in headline(result) and "1 requests" not in headline(result)
    assert fits_a_screen(result)


def test_prices_of_zero_give_advice_in_tokens(tmp_path):
    logs = growing(tmp_path, requests=3, step=1000, base=9000)
    prices = dict.fromkeys(("input", "cache_write", "cache_read", "output"), 0)
    result = sim.advise(logs, prices=prices)
    document = result.to_dict()
    # Contexts of 10K, 11K and 12K in one day, and a little output.
    assert document["monthly_tokens"] == pytest.approx(30 * 33_000, rel=0.05)
    assert shows(page(result), document["spending_tokens"]["base"]["mean"])


@pytest.mark.parametrize("value", ["big", "400000", 5, True])
def test_a_window_that_the_harness_ignores_is_not_in_force(tmp_path, value):
    logs = growing(tmp_path, requests=5)
    assert advise(logs, {"model": OPUS, "autoCompactWindow": value})["in_force"]["windows"] == {}


def test_a_harness_that_waits_for_a_refusal_has_the_models_whole_window(tmp_path):
    model = "claude-opus-4-6"
    records = m.session("a", range(150_000, 400_000, 50_000), start=183 * m.DAY, every=60, model=model)
    logs = m.write_log(
        tmp_path / "logs" / "a.jsonl", *(record | {"version": "2.1.358"} for record in records)
    )
    settings = {"model": f"{model}[1m]", "autoCompactWindow": "auto"}
    assert advise(logs.parent, settings)["in_force"]["windows"] == {model: 1_000_000}


def test_many_days_show_the_latest_and_explain_all(tmp_path):
    for day in range(30):
        logs = growing(tmp_path, f"day{day}", requests=2, day=day)
    result = sim.logs(logs, by="day")
    assert fits_a_screen(result) and fits_a_screen(sim.logs(logs))
    assert ("2026-12-29" in page(result), "2026-12-02" in page(result)) == (True, False)
    assert "2026-12-02" in result.explain()


def test_many_settings_show_the_cheapest(folder):
    windows = [900_000 - 50_000 * step for step in range(15)]
    result = sim.replay(folder, vary={"window": windows})
    costs = sorted(cell["simulated"]["cost_usd"] for cell in result.to_dict()["cells"])
    assert fits_a_screen(result) and shows(page(result), *costs[:3])
    assert shows(result.explain(), *costs)


def test_a_plain_replay_and_a_fit_each_fit_a_screen(folder):
    assert fits_a_screen(sim.replay(folder))
    assert fits_a_screen(sim.fit(folder, splits=0))
