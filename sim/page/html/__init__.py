"""A result as one HTML file that works offline. Only `document.py` imports the extra's libraries."""

from sim.errors import needing_extra

SUFFIXES = (".html", ".htm")


def check_extra() -> None:
    """Raise an error that says what to install, if the libraries for HTML reports are missing."""
    with needing_extra("html", "an HTML report"):
        import jinja2  # noqa: F401
        import plotly  # noqa: F401
