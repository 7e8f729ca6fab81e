"""Phrases that the pages on logs share."""

from sim import text
from sim.logs.corpus import Corpus
from sim.logs.given_prices import GivenPrices
from sim.logs.pricing import day_of


def describe_prices(corpus: Corpus, notes: list[str]) -> str:
    """Say what the dollars stand for, if there are any, and add the `notes` on assumed and missing prices."""
    if not any(billing.is_priced for billing in corpus.billings):
        return " ".join(notes)
    yours = "" if corpus.given == GivenPrices() else "your prices where you gave them, and otherwise "
    said = (
        f"Dollars are {yours}the API's list prices on the day of each request. "
        "A subscription is not billed this way."
    )
    return " ".join([said, *notes])


def whose_prices(corpus: Corpus) -> str:
    """Say in a title what the dollars stand for."""
    return "API list prices" if corpus.given == GivenPrices() else "your prices"


def first_price_note(notes: list[str]) -> str:
    """Return the first note on an assumed or missing price, and say how many more there are."""
    if len(notes) > 1:
        return f"{notes[0]} --explain has {text.plural(len(notes) - 1, 'more such note')}."
    return "".join(notes)


def describe(corpus: Corpus, sessions: int) -> str:
    """Return a page's title: the number of sessions, and the dates that the logs span."""
    title = text.plural(sessions, "session")
    if span := corpus.span():
        first, last = span
        title += f" · {day_of(first)} to {day_of(last)}"
    return title


def times(number: int) -> str:
    """Say how often something happened.

    >>> [times(n) for n in (1, 2, 1200)]
    ['once', 'twice', '1,200 times']
    """
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")
