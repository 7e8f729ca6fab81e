"""The report of `sim advise`. It holds figures only: no text from a log, and no path to one."""

from collections.abc import Sequence

from sim import text
from sim.commands.advise.advice import Advice
from sim.commands.advise.options import Option
from sim.commands.advise.page import name_of, on_grid, settings_text
from sim.commands.advise.search import windows_to_try
from sim.commands.advise.spending import CAUSES
from sim.harnesses.choices import Choices
from sim.page.estimates import with_interval
from sim.page.html.drawing import FIXED_LEGEND, STALL, axis, band, bars, interval, layout, plain, trace
from sim.page.html.parts import Chart, Paste, Reading, Recipe, Report, Slider, Spec
from sim.page.html.paths import Paths
from sim.page.palette import SERIES, SKY
from sim.phrases.recipe import command_line

EFFECTS = {
    "saving_usd": ("Saving a month", "usd"),
    "saving_tokens": ("Tokens saved a month", "tokens"),
    "saving_if_dear_usd": ("Saving if forgetting is dear", "usd"),
    "saving_if_dear_tokens": ("Tokens saved if forgetting is dear", "tokens"),
    "verbatim_turns_given_up": ("Fewer turns held word for word", "turns"),
    "extra_compactions": ("Extra compactions a month", "count"),
    "extra_wait_minutes": ("Extra minutes of waiting a month", "count"),
}
TICKS = (100_000, 200_000, 300_000, 500_000, 1_000_000)


def report(advice: Advice, asked: Sequence[tuple[str, object]]) -> Report:
    """Build the report: charts of savings and spending, with sliders for the window and the cache.

    `asked` are the flags that chose the sessions.
    """
    spending = bars(
        "Where it went, a month",
        list(CAUSES.values()),
        [advice.spending[cause] for cause in CAUSES],
        advice.unit,
        [SKY] * len(CAUSES),
    )
    flags = [
        *asked,
        ("--allowance", advice.allowance),
        *(("--model", name) for name in advice.models),
        *(("--prices", each) for each in advice.corpus.given.as_flags()),
        ("--rework", advice.what_if.rework),
        ("--seed", advice.what_if.seed),
    ]
    note = "Put the folder of the same logs in the place of LOGS. They are not in this report."
    about = (
        f"The workload is {text.plural(len(advice.what_if.sessions), 'session')} from the logs of "
        f"{advice.what_if.harness.title}, played again under other settings."
    )
    words = ["advise", "LOGS"] if advice.prefers_balanced else ["advise", "LOGS", "--cheapest"]
    recipe = Recipe(command_line(words, flags, Paths()), advice.what_if.seed, {}, note)
    if not advice.is_modelled:
        return Report(about, [spending._replace(wide=True)], recipe)
    windows = [*windows_to_try(advice.what_if), None]
    caches = list(dict.fromkeys(map(_cache, on_grid(advice))))
    best = advice.advised.settings if advice.advised else Choices()
    sliders = [
        Slider(
            "Auto-compact window",
            [text.tokens(window) if window else "as it is" for window in windows],
            windows.index(best.window),
        ),
        Slider("Cache", [_name(cache) for cache in caches], caches.index(Choices(ttl=best.ttl))),
    ]
    readings: dict[tuple[int, ...], Reading] = {
        (windows.index(option.settings.window), caches.index(_cache(option))): _reading(advice, option)
        for option in on_grid(advice)
    }
    whole = None
    if advice.advised and not best.changed <= {"window", "ttl"}:
        whole = _paste(advice, advice.advised, "the whole advice, which goes beyond the sliders")
    effects = (f"saving_{advice.unit}", f"saving_if_dear_{advice.unit}", "verbatim_turns_given_up")
    charts = [*(_curves(advice, caches, name) for name in effects), spending]
    return Report(about, charts, recipe, sliders, readings, whole)


def _cache(option: Option) -> Choices:
    return option.settings._replace(window=None)


def _name(cache: Choices) -> str:
    return name_of(cache) if any(cache) else "as it is"


def _paste(advice: Advice, option: Option, what: str) -> Paste:
    edits, failure = advice.written(option)
    if failure:
        return Paste("These settings are not offered.", "")
    if not edits:
        return Paste("Here the settings stay as they are, so there is nothing to paste.", "")
    said = [f"To use {what}, merge this into {advice.what_if.harness.facts['file']}."]
    if removed := [edit.name for edit in edits if edit.value is None]:
        said.append(f"Remove {text.listed(removed)} from it.")
    notes = dict.fromkeys(edit.note for edit in edits if edit.note)
    return Paste(" ".join([*said, *notes]), settings_text(advice, edits))


def _reading(advice: Advice, option: Option) -> Reading:
    effects = option.effects()
    figures = {
        label: with_interval(effects[name], unit)
        for name, (label, unit) in EFFECTS.items()
        if name in effects
    }
    paste = _paste(advice, option, "the sliders' settings")
    if failure := advice.written(option).failure:
        return Reading(figures, failure.cause, paste)
    is_unsure = option.within_noise and option.saving > 0
    return Reading(figures, "The saving may not carry over to other sessions." if is_unsure else "", paste)


def _curves(advice: Advice, caches: list[Choices], name: str) -> Chart:
    label, unit = EFFECTS[name]
    windows = windows_to_try(advice.what_if)
    traces: list[Spec] = []
    for stop, (cache, colour) in enumerate(zip(caches, SERIES, strict=False)):
        options = [each for each in on_grid(advice) if each.settings.window and _cache(each) == cache]
        estimates, chosen = [each.effects()[name] for each in options], {1: stop}
        means = [each.mean for each in estimates]
        told = [
            plain(name_of(option.settings), text.amount(each.mean, unit), interval(each, unit))
            for option, each in zip(options, estimates, strict=True)
        ]
        stalling = [mean if each.stalls_more else None for each, mean in zip(options, means, strict=True)]
        legend = _name(cache) if any(cache) else "cache as it is"
        traces += [
            band(windows, estimates, colour, when=chosen),
            trace(windows, means, legend, told, mode="lines", line={"color": colour, "width": 1}),
            trace(windows, means, hover=told, line={"color": colour, "width": 3}, zorder=1, when=chosen),
            trace(windows, stalling, mode="markers", marker=STALL, zorder=2),
        ]
    stalls = "; ✕ where a session stalls" if any(each.stalls_more for each in advice.options) else ""
    basis = (
        "with 95% intervals"
        if advice.has_enough_sessions
        else "on these logs; too few sessions for intervals"
    )
    frame = layout(
        axis("Auto-compact window", "tokens", type="log", tickvals=TICKS), axis("", unit), legend=FIXED_LEGEND
    )
    return Chart(
        label,
        traces,
        frame,
        f"by the size at which the harness takes its window to be full, {basis}{stalls}",
        height=420,
        cursor=windows,
    )
