"""What `sim team --target` adds to its page."""

from sim import text
from sim.capacity.changes import clause
from sim.commands.team.page import COUNTED, page, people
from sim.commands.team.plan import KINDS, Plan
from sim.commands.team.sizing import Largest, Sizing, Trial
from sim.page.parts import Page, Table
from sim.scenario.team import Limits


def page_with_sizing(plan: Plan, sizing: Sizing) -> Page:
    """Build a team's page with the answers for a target, between the budget and the table."""
    title, answer, (*blocks,) = page(plan)
    table = next(index for index, block in enumerate(blocks) if isinstance(block, Table))
    blocks[table:table] = [
        _smallest(sizing),
        *([" ".join(_tier(name, trial) for name, trial in sizing.tiers.items())] if sizing.tiers else []),
        *([" ".join(map(_largest_and_keys, sizing.largest))] if sizing.largest else []),
        _caveats(sizing),
    ]
    return Page(title, f"{answer} {_answer(sizing)}".strip(), blocks)


def _answer(sizing: Sizing) -> str:
    goal = f"with at most {text.percent(sizing.target)} of calls waiting"
    if sizing.tier:
        only_caps = {trial.fails for trial in sizing.tiers.values() if trial.fails} == {("spend_cap",)}
        why = " Smaller ones fail only for their spend caps." * only_caps
        return f"The smallest tier that holds, {goal}, is {sizing.tier}.{why}"
    return f"None of Anthropic's tiers holds {goal}." if sizing.tiers else ""


def _waiting(trial: Trial) -> str:
    mean, low, high, *_ = trial.throttled_share
    days = text.plural(trial.days, "simulated day")
    if not mean:
        return f"no call waited in {days}"
    interval = f" (95% interval {text.span(low, high, 'share')})" if low != high else ""
    return f"{text.percent(mean)} of calls waited in {days}{interval}"


def _rates(limits: Limits) -> str:
    return text.listed([f"{text.tokens(getattr(limits, kind))} {COUNTED[kind]}" for kind in KINDS])


def _smallest(sizing: Sizing) -> str:
    said = (
        f"The lowest limits under which at most {text.percent(sizing.target)} of calls wait are "
        f"{_rates(sizing.smallest)} a minute. They leave nothing to spare: "
        f"with those in place of the scenario's own, {_waiting(sizing.checked)}. "
        f"In a scenario, they are {text.listed([change.key for change in sizing.keys])}."
    )
    if sizing.month_usd is None:
        return f"{said} The model has no price, so no spend cap was checked."
    return f"{said} A monthly spend cap should be over {text.dollars(sizing.month_usd)}."


def _tier(name: str, trial: Trial) -> str:
    if not trial.fails:
        return f"The tier {name} holds: {_waiting(trial)}."
    if trial.fails == ("spend_cap",):
        return f"The rate limits of {name} would do, but its spend cap is too low."
    why = {
        "never_fits": "some calls can never fit",
        "queue_grows": "the queue only grows",
        "waits": f"{text.amount(trial.throttled_share.mean, 'share')} of calls wait",
        "spend_cap": "its spend cap is too low",
    }
    return f"Under {name}, {', and '.join(why[each] for each in trial.fails)}."


def _largest_and_keys(found: Largest) -> str:
    return _largest(found) + (f" For a slightly larger team, {clause(found.keys)}." if found.keys else "")


def _largest(found: Largest) -> str:
    whose = f"The limits of {found.tier}" if found.tier else "The scenario's limits"
    bound = "the spend cap" if found.bound_by == "spend_cap" else "the rate limits"
    if found.trial is None:
        return f"{whose} do not hold even one person, because of {bound}."
    if found.bound_by == "search":
        return f"{whose} hold at least {people(found.people)}, the most that were tried; {_waiting(found.trial)}."
    said = f"{whose} hold about {people(found.people)}, a number set by {bound}"
    return f"{said}." if found.bound_by == "spend_cap" else f"{said}; at that size {_waiting(found.trial)}."


def _caveats(sizing: Sizing) -> str:
    said = (
        "These answers come from a search on a sample of days, and most waiting falls on a few busy ones. "
        "Try another --seed to see how far they move, and leave some room."
    )
    if sizing.month_usd is not None:
        said += " A cap is taken to hold if about 19 months in 20 stay under it."
    if sizing.bill_error:
        said += (
            f" The mean bill behind that is itself known only to within {text.percent(sizing.bill_error)}."
        )
    return said
