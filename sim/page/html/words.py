"""Text in a Plotly chart. Users' words reach Plotly only as `Words`."""

import html
import textwrap
from dataclasses import dataclass

from sim import text

LINE_OF_TEXT = 36
"""Characters; as many as fit across a phone."""


@dataclass(frozen=True)
class Words:
    """Lines of text in a chart. They stay whole until the report is written, so that paths can be taken out."""

    lines: tuple[str, ...]

    @property
    def markup(self) -> str:
        """The lines, escaped and wrapped. Plotly reads `%{y}` only in its templates, so no chart uses those.

        >>> words("<b>x</b>", "R&D").markup
        '&lt;b&gt;x&lt;/b&gt;<br>R&amp;D'
        """
        wrapped: list[str] = []
        for line in self.lines:
            wrapped += textwrap.wrap(text.printable(line), LINE_OF_TEXT)
        return "<br>".join(html.escape(part, quote=False) for part in wrapped)


def words(*lines: str) -> Words:
    """Return lines as the text of a chart."""
    return Words(lines)
