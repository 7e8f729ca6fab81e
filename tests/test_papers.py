"""Tables in Markdown and LaTeX, and the citation."""

import html
import re
from pathlib import Path

from markdown_it import MarkdownIt
from ruamel.yaml import YAML

import sim
from sim.page.export import write_table
from tests.experiments.cases import STEADY

NAMES = ["a|b", "<b>x</b>", "*x* _y_ a_b __z__", "[x](y)", "`x`", "&lt;", "~~x~~", "a\\|b\\", "$x$"]


def markdown_rows(path):
    """The cells of a table as a Markdown reader shows them, none of which may hold markup."""
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(path.read_text("utf-8"))
    rows = [re.findall(r"<t[dh]\b[^>]*>(.*)</t[dh]>", row) for row in page.split("<tr>")[1:]]
    assert not [cell for row in rows for cell in row if "<" in cell]
    return [[html.unescape(cell) for cell in row] for row in rows]


def test_text_stays_text_in_markdown(tmp_path):
    write_table(tmp_path / "a.md", {"<i>": [*NAMES, "two\nlines"]})
    assert markdown_rows(tmp_path / "a.md") == [[name] for name in ("<i>", *NAMES, r"two\nlines")]


def test_latex_has_its_rules_its_figures_rounded_and_its_text_escaped(tmp_path):
    columns = {
        "name": [r"\input{x} 5% a_b", "[1] R&D --x $#"],
        "cost": [12.34567, -1234567.8],
        "cost_low": [10.00001, None],
        "cost_high": [14.69134, float("nan")],
    }
    write_table(tmp_path / "a.tex", columns)
    assert (tmp_path / "a.tex").read_text().splitlines()[1:] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"name & cost \\",
        r"\midrule",
        r"\textbackslash{}input\{x\} 5\% a\_b & 12.35 (10 to 14.69) \\",
        r"{[}1] R\&D -{}-x \$\# & $-$1,234,568 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_a_sweep_in_markdown_has_the_metrics_that_it_shows(tmp_path):
    sim.sweep(STEADY, "turns=3,4", metrics="requests", jobs=1).save_table(tmp_path / "a.md")
    assert markdown_rows(tmp_path / "a.md") == [["turns", "requests"], ["3", "3"], ["4", "4"]]


def test_the_citation_is_of_this_version():
    citation = YAML(typ="safe").load(Path(__file__).parents[1] / "CITATION.cff")
    assert citation["version"] == sim.__version__
