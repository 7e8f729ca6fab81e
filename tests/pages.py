"""What a page shows, apart from its wording. Tests hold a page to figures, keys and names, and never to a phrase."""

import re

from tests.commands import Finished

FIGURE = re.compile(r"(?<![\w.])(-?)\$?(\d+(?:,\d{3})*(?:\.(\d+))?)([KMB%]?)")
SCALES = {"": 1, "K": 1e3, "M": 1e6, "B": 1e9, "%": 0.01}


def page(result):
    """Return, on one line, all that a result or a finished command prints."""
    return " ".join((result.out if isinstance(result, Finished) else str(result)).split())


def headline(result):
    """Return the answer with which a result's page begins."""
    return result._page().answer


def shows(text, *values):
    """Say whether each value stands in a text, rounded as the text has it but by no more than 5%.

    >>> shows("$0.12 for 5.7K tokens, or 60%", 0.117, 5700, 0.6), shows("1 day", 0.75), shows("$0.12", 0.126)
    (True, False, False)
    """
    figures = [
        (float(sign + digits.replace(",", "")) * SCALES[suffix], SCALES[suffix] / 10 ** len(decimals))
        for sign, digits, decimals, suffix in FIGURE.findall(text)
    ]
    return all(
        any(abs(figure - value) <= min(0.5001 * step, 0.05 * abs(value)) for figure, step in figures)
        for value in values
    )


def failed_checks(document):
    """Name the checks that a JSON document, or a cell of one, says were failed."""
    return [failure["check"] for failure in document["failed_checks"]]


def fits_a_screen(result):
    """Say whether all that a result or a finished command prints fits 40 lines of 100 columns, and 250 words."""
    printed = result.out if isinstance(result, Finished) else str(result)
    lines = printed.splitlines()
    return 0 < len(lines) <= 40 and max(map(len, lines)) <= 100 and len(printed.split()) <= 250
