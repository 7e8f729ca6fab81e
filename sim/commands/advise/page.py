"""The page of `sim advise`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from sim import text
from sim.commands.advise.advice import Advice
from sim.commands.advise.changed import Changed
from sim.commands.advise.lock_out_page import lock_out_blocks
from sim.commands.advise.month import IDLE_DAYS
from sim.commands.advise.options import Option, Spread
from sim.commands.advise.spending import CAUSES
from sim.harnesses.choices import NEVER_IDLE, Choices, Edit, as_document
from sim.harnesses.editing import as_text
from sim.logged.replaying.reconciling import Reconciled, reconcile
from sim.logs.pricing import day_of
from sim.page.parts import Page, PageItem, Table, Verbatim
from sim.phrases.logs import describe, describe_prices
from sim.phrases.replays import describe_difference, describe_error, describe_memory
from sim.results.statistics import FEWEST_SESSIONS
from sim.scenario.lineage import NEW_TOKENIZER_COUNTS
from sim.scenario.values import shown

FEW_DAYS = 14
LARGE_SHARE = 0.1
SMALL_SHARE = 0.01
LABEL_WIDTH = 36
LIFETIMES = {300: "five minutes", 3600: "an hour"}


def name_of(settings: Choices) -> str:
    """Return a short name for a combination of settings, such as "window 200K, 1h cache"."""
    parts = []
    if settings.window:
        parts.append(f"window {text.tokens(settings.window)}")
    parts += [f"window {text.tokens(window)} on {model}" for model, window in settings.windows]
    if settings.ttl is not None:
        parts.append(_cache_name(settings.ttl))
    if settings.idle_from == NEVER_IDLE:
        parts.append("no idle compaction")
    elif settings.idle_from:
        parts.append(f"idle compaction over {text.tokens(settings.idle_from)}")
    if settings.subagent_ttl is not None:
        parts.append(f"{_cache_name(settings.subagent_ttl)} for subagents")
    if settings.subagent_model:
        parts.append(f"subagents on {settings.subagent_model}")
    return ", ".join(parts) or "no change"


def _cache_name(ttl: int) -> str:
    return f"{shown('ttl', ttl)} cache" if ttl else "no cache"


def on_grid(advice: Advice) -> list[Option]:
    """Return the options that set no more than one window and the main cache, of which every pair was tried."""
    return [option for option in advice.options if option.settings.changed <= {"window", "ttl"}]


def answer(advice: Advice) -> str:
    """Return the headline: what to change and what that saves, or what has happened since a change."""
    return _since(advice, advice.changed) if advice.changed else _verdict(advice)


def page(advice: Advice, copy: Path | None = None) -> Page:
    """Build the page: the advice, how to take it and how far to trust it, and then the tables behind it."""
    blocks = [
        *_about_the_change(advice),
        *_left_out(advice),
        " ".join(_consequences(advice)),
        *_settings(advice, copy),
        *_options(advice),
        " ".join(_trust(advice)),
        *lock_out_blocks(advice),
        _spending(advice),
        " ".join(_about_the_cost(advice)),
        " ".join(_about_models(advice)),
        describe_prices(advice.corpus, advice.caveats["price_notes"]),
    ]
    for on_other_harness in advice.others:
        blocks += [
            " ".join(
                [
                    f"{_title(on_other_harness)}: {_verdict(on_other_harness)}",
                    *_consequences(on_other_harness),
                ]
            ),
            *_settings(on_other_harness),
        ]
    return Page(_title(advice), answer(advice), [block for block in blocks if block])


def _title(advice: Advice) -> str:
    return f"{advice.what_if.harness.title} · {describe(advice.corpus, len(advice.corpus.sessions))}"


def _amount(value: float, unit: str) -> str:
    if unit == "tokens":
        return f"{text.tokens(value)} tokens"
    return f"${value:,.0f}" if value >= 10 else text.dollars(value)


def _figure(value: float, unit: str) -> str:
    """Write an amount for a table, with its sign and without the word for tokens."""
    size = _amount(abs(value), unit).removesuffix(" tokens")
    return f"-{size}" if value < 0 else size


def _verdict(advice: Advice) -> str:
    """Say what to change and what that saves, or why nothing is advised."""
    month = f"{_amount(advice.total, advice.unit)} a month"
    if advice.unit == "usd":
        month += " at API prices"
    if advice.withheld:
        return f"There is no advice. {advice.withheld}"
    best, unchanged = advice.advised, advice.options[0]
    if best is None and unchanged.stalls_more:
        return "The settings now in force would stall a session, and no change that was tried mends that."
    if best is None:
        return f"Your settings are fine: no change would safely save much of the {month}."
    change = _in_words(best.settings)
    change = change[0].upper() + change[1:]
    if stalled := int(unchanged.stalled.sum()):
        return f"{change}: the settings now in force would stall {text.plural(stalled, 'session')}."
    verb = "would have saved" if best.within_noise else "would save"
    saving = f"{_amount(best.saving, advice.unit)} of the {month} ({best.saving / advice.total:.0%})"
    return f"{change}. That {verb} {saving}{_if_dear(advice, best)}."


def _if_dear(advice: Advice, option: Option) -> str:
    """Return the clause on what an option saves if forgetting is dear."""
    dear = _amount(abs(option.saving_if_dear), advice.unit)
    if option.stalled_if_dear.any():
        return ", but a session would stall if forgetting is dear"
    if option.saving_if_dear < 0:
        return f", but it adds {dear} if forgetting is dear"
    if dear != _amount(option.saving, advice.unit):
        return f", or {dear} if forgetting is dear"
    return "" if option.forgets_more else ", with nothing more forgotten"


def _in_words(settings: Choices) -> str:
    """Say what some settings change. The changes that forget nothing come first."""
    parts = []
    if settings.ttl:
        parts.append(f"keep the cache for {LIFETIMES[settings.ttl]}")
    if settings.subagent_ttl:
        parts.append(f"keep the subagents' cache for {LIFETIMES[settings.subagent_ttl]}")
    if settings.window:
        parts.append(f"set the window to {text.tokens(settings.window)}")
    if settings.windows:
        sizes = text.listed([f"{text.tokens(window)} on {model}" for model, window in settings.windows])
        parts.append(f"set the window to {sizes}")
    if settings.idle_from:
        parts.append(f"compact during a break if the context is over {text.tokens(settings.idle_from)}")
    return text.listed(parts)


def _since(advice: Advice, changed: Changed) -> str:
    """Say what the logs measure since a change, and whether that is more than noise."""
    measured, unit = changed.measured, advice.unit
    before, after = measured.before, measured.after
    cost, old_cost = (text.amount(side.cost_per_turn, unit) for side in (after, before))
    took = f"cost {cost}" if unit == "usd" else f"used {cost} tokens"
    requests, old_requests = (text.count(round(side.requests_per_turn, 1)) for side in (after, before))
    if measured.p_value is None:
        noise = "There are too few sessions to tell that from noise."
    elif not measured.is_beyond_noise:
        noise = "That difference may be noise."
    elif after.cost_per_turn > before.cost_per_turn:
        noise = "That rise is more than noise."
    else:
        noise = "That fall is more than noise."
    return (
        f"Since {day_of(changed.when)} a turn has {took} in {requests} requests, "
        f"against {old_cost} in {old_requests} before. {noise}"
    )


def _about_the_change(advice: Advice) -> Iterator[str]:
    changed = advice.changed
    if changed is None:
        return
    if not changed.before.changed:
        yield "The logs show no change of window or cache lifetime on that day."
    else:
        said = f"The logs show a change from {name_of(changed.before)} to {name_of(changed.after)}."
        yield " ".join([said, *_replayed_both_ways(advice, changed)])
    yield f"The rest is about the sessions since. {_verdict(advice)}"


def _replayed_both_ways(advice: Advice, changed: Changed) -> Iterator[str]:
    saved = changed.saved.mean
    if saved is None:
        return
    side = "more" if saved >= 0 else "less"
    yield f"Replayed under the old settings, the same work comes to {_amount(abs(saved), advice.unit)} {side} in all."
    if changed.failure:
        yield changed.failure.cause
    if changed.stalls_before:
        yield "Under them a session would have stalled."


def _reconciled(advice: Advice) -> Reconciled:
    what_if = advice.what_if
    return reconcile(what_if.replayer, what_if.own, advice.logged_total / what_if.a_month)


def _left_out(advice: Advice) -> Iterator[str]:
    """Say so if much of the logged cost is of subagents whose session is missing."""
    if advice.unit != "usd":
        return
    parts = _reconciled(advice)
    if -parts.orphans > LARGE_SHARE * parts.logged:
        yield (
            f"This leaves out {-parts.orphans / parts.logged:.0%} of the logged cost, which is of subagents whose "
            "session is not in these logs. If you have those sessions, give their folder too."
        )


def _turns_held(advice: Advice, option: Option) -> float:
    """Return the turns held word for word, rounded as shown, so that no sentence speaks of an unseen change."""
    return round(advice.verbatim_turns - (option.verbatim_turns_given_up.mean or 0), 1)


def _consequences(advice: Advice) -> Iterator[str]:
    """Yield what the advice does beside saving money, and which settings it starts from."""
    if best := advice.advised:
        if memory := describe_memory(_turns_held(advice, best), advice.verbatim_turns):
            yield memory
        extra = round(best.extra_compactions.mean or 0)
        if extra > 0:
            yield f"It would compact {text.plural(extra, 'more time')} a month."
        minutes = round(best.extra_wait_minutes.mean or 0)
        if minutes > 0:
            yield f"You would wait {text.plural(minutes, 'more minute')} a month for summaries."
        yield from (failure.cause for failure in advice.failures if failure.check == "read_back")
    if abs(advice.total - advice.logged_total) > SMALL_SHARE * advice.logged_total:
        yield (
            f"This starts from the settings now in force ({name_of(advice.what_if.in_force)}). "
            f"As they were logged, the sessions come to {_amount(advice.logged_total, advice.unit)} a month."
        )


def _settings(advice: Advice, copy: Path | None = None) -> Iterator[PageItem]:
    """Yield the change to the settings file, and what to know before making it."""
    if not advice.advised:
        return
    edits, path = advice.written(advice.advised).edits, advice.what_if.writer.file.path
    if not advice.has_file:
        yield f"To make the change, add this to {path}, or run again with --settings {path} --apply:"
        yield Verbatim(settings_text(advice, edits))
    else:
        if copy:
            yield f"{path.name} was changed as follows, and {copy.name} holds it as it was:"
        else:
            yield f"With --apply, {path.name} would change as follows:"
        yield Table(("Setting", "before", "after"), list(edit_rows(advice, edits)), labels=3)
    notes = [edit.note for edit in edits if edit.note]
    if advice.what_if.harness.version > max(session.version for session in advice.what_if.sessions) > ():
        notes.append(f"Update {advice.what_if.harness.title} first: the version in these logs is too old.")
    if any(edit.value is None for edit in edits):
        notes.append("A setting is removed where it would override the advice.")
    yield " ".join(
        [*dict.fromkeys(notes), "A project's settings or your shell's variables can override this file."]
    )


def settings_text(advice: Advice, edits: Sequence[Edit]) -> str:
    """Return the keys that some edits set, in the format of the harness's file."""
    return as_text(as_document(edit.shown for edit in edits), advice.what_if.harness.facts["file"])


def edit_rows(advice: Advice, edits: Sequence[Edit]) -> Iterator[list[str]]:
    """Yield each key that some edits change in the settings file, with its value before and after."""
    for edit in edits:
        now = advice.value_now(edit)
        before = "not set" if now is None else json.dumps(now)[:40]
        yield [edit.name, before, "removed" if edit.value is None else json.dumps(edit.value)]


def _label(option: Option) -> str:
    label = name_of(option.settings._replace(windows=()))
    if windows := option.settings.windows:
        sizes = f"window {'/'.join(text.tokens(window) for _, window in windows)} by model"
        label = f"{sizes}, {label}".removesuffix(", no change")
    return label if len(label) <= LABEL_WIDTH else label.replace(", ", ",\n    ")


def _options(advice: Advice) -> Iterator[PageItem]:
    """Tabulate each change that would save something, those that forget nothing first."""
    if not (advice.balanced and advice.cheapest):
        return
    marks = {advice.cheapest.settings: " (--cheapest)", advice.balanced.settings: " (--balanced)"}
    if advice.advised:
        marks[advice.advised.settings] = " (advised)"
    changes = {
        option.settings: option for option in (*advice.alone().values(), advice.balanced, advice.cheapest)
    }
    least = SMALL_SHARE * advice.total
    listed = [
        option
        for settings, option in changes.items()
        if settings.changed and (settings in marks or option.saving > least) and advice.written(option).edits
    ]

    def row(option: Option, label: str = "") -> list[str]:
        dear = "stalls" if option.stalled_if_dear.any() else _figure(option.saving_if_dear, advice.unit)
        label = label or _label(option) + marks.get(option.settings, "")
        return [label, _figure(option.saving, advice.unit), dear, f"{_turns_held(advice, option):.1f}"]

    repriced = {_label(option): option for option in advice.subagent_models.values()}
    repriced |= {f"all on {model}": option for model, option in advice.models.items()}
    harmless = [row(option) for option in listed if not option.forgets_more]
    if advice.base_cut:
        harmless.insert(
            0, row(advice.base_cut, f"{text.tokens(advice.base_cut_tokens)} fewer tokens in the base")
        )
    groups = {
        "Forgets nothing more": harmless,
        "Forgets more": [row(option) for option in listed if option.forgets_more],
        "Same work on another model": [
            row(option, label) for label, option in repriced.items() if abs(option.saving) > least
        ],
    }
    rows = [cells for title, group in groups.items() if group for cells in ([title], *group)]
    saves = "saves\na month" if advice.unit == "usd" else "tokens saved\na month"
    if rows:
        yield Table(("Change", saves, "if forgetting\nis dear", "turns held\nword for word"), rows)


def _shared(advice: Advice, spread: Spread) -> Iterator[str]:
    sessions, carrying = len(advice.what_if.sessions), spread.sessions_for_two_thirds
    if sessions > 1 and carrying:
        yield (
            f"Two thirds of the saving comes from {carrying} of the {sessions:,} sessions, "
            f"and {spread.sessions_costing_more or 'none'} would cost more."
        )


def _trust(advice: Advice) -> Iterator[str]:
    """Yield what the saving rests on, and how sure it is."""
    if not advice.is_modelled:
        return
    what_if = advice.what_if
    yield (
        f"After each extra compaction the agent is taken to need {text.plural(what_if.rework, 'request')} to find "
        f"its place again, or {what_if.dear_rework} if forgetting is dear."
    )
    best = advice.advised
    if best and best.saving > 0:
        yield from _shared(advice, best.spread)
        low, high = best.saved.low, best.saved.high
        if not advice.has_enough_sessions:
            yield f"It takes {FEWEST_SESSIONS} sessions to say what future ones would save."
        elif low is None or high is None:
            yield "Too few sessions are affected to say what future ones would save."
        elif low > 0:
            between = f"{_amount(low, advice.unit)} and {_amount(high, advice.unit)}"
            yield f"Future sessions like these should save between {between} a month (a 95% interval)."
        else:
            yield "Future sessions like these might save nothing."
    yield f"Checked: replayed as they were, these sessions come out {describe_error(advice.replay_error)} their bill."


def _spending(advice: Advice) -> Table:
    rows = [
        [CAUSES[cause], _figure(cost.mean, advice.unit), f"{cost.mean / advice.logged_total:.0%}"]
        for cause, cost in advice.spending.items()
        if cost.mean
    ]
    return Table(
        ("Where it went", "cost a month" if advice.unit == "usd" else "tokens a month", "share"), rows
    )


def _about_the_cost(advice: Advice) -> Iterator[str]:
    what_if = advice.what_if
    in_all = text.amount(advice.logged_total / what_if.a_month, advice.unit)
    if advice.unit == "tokens":
        in_all += " tokens"
    days = text.plural(round(what_if.days, 1 if what_if.days < FEW_DAYS else 0), "day")
    yield (
        f"A month is 30 days at the pace of these logs: {in_all} in {days} of use. "
        f"A gap of over {IDLE_DAYS} days does not count."
    )
    if what_if.days < FEW_DAYS:
        yield "With so few days, take it as rough."
    if advice.unit == "usd" and not advice.others:
        why = describe_difference(_reconciled(advice))
        if why:
            yield why


def _about_models(advice: Advice) -> Iterator[str]:
    if advice.models:
        yield (
            "Another model is priced on the same text; it may do the work better or worse. Claude 4.7 and later are "
            f"taken to count {NEW_TOKENIZER_COUNTS - 1:.0%} more tokens for it than earlier Claude models."
        )
    least = SMALL_SHARE * advice.total
    shown_options = [option for option in advice.subagent_models.values() if abs(option.saving) > least]
    if shown_options:
        for edit in advice.written(shown_options[0]).edits:
            yield f"{edit.path[-1]} sets the subagents' model. {edit.note}"
