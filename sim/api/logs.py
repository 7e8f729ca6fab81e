"""The function `sim.logs`, which reads and sums up the logs of real sessions, and its result."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.analysis.logged.totals import Totals
from sim.analysis.usage.allowance import learnt_allowances
from sim.analysis.usage.gaps import gaps_of
from sim.analysis.usage.groups import GROUPINGS, groups
from sim.analysis.usage.ledger import Ledger
from sim.api.result import Plottable
from sim.errors import InputError, suggest, warn
from sim.files import PathLike, make_folder, write_text
from sim.logs.corpus import Corpus
from sim.logs.gathering import read_corpus
from sim.logs.given_prices import GivenPrices, PricesArgument, names_of, read_prices
from sim.report.export import Columns, columns_of
from sim.report.page import Page
from sim.report.pages import logs as pages
from sim.report.pages import usage
from sim.scenario import units

if TYPE_CHECKING:
    from sim.report.figures.drawing import Drawing


class LogsResult(Plottable):
    """The result of `sim.logs`: the sessions that were read, with a row of its table for each, or for each group.

    It can stand for the paths in `fit`, `replay` and `advise`, so that the logs are read only once.
    """

    def __init__(self, corpus: Corpus, session: str | None, by: str | None = None) -> None:
        self._found, self._session, self._by = Totals(corpus), session, by
        self._groups = groups(Ledger(corpus), by) if by else []
        if session is not None:
            self._found.session_named(session)

    def save_traces(self, folder: PathLike) -> None:
        """Write each session as a trace, beside a scenario of the same name that runs it."""
        from sim.report.scenario_text import scenario_text
        from sim.workload.trace import format_trace

        make_folder(Path(folder))
        taken: set[str] = set()
        for each in self._found.rebuilt():
            name = stem = Path(each.session.file).name.partition(".")[0] or "session"
            while name.lower() in taken:
                name = f"{stem}-{len(taken)}" if name == stem else f"{name}-"
            taken.add(name.lower())
            table = each.table._replace(prompt=each.table.prompt.copy())
            table.prompt[0] += each.inherited
            write_text(Path(folder, f"{name}.csv"), format_trace(table))
            keys = self._found.scenario_of(each)
            keys["workload"]["trace"] = f"{name}.csv"
            write_text(
                Path(folder, f"{name}.yaml"), scenario_text(["A logged session, as a trace."], keys, {})
            )

    def _document(self) -> dict[str, Any]:
        learnt = learnt_allowances(self._found.corpus)
        gaps = gaps_of(self._found.corpus)
        return {
            **self._found.to_dict(),
            "cost_is_lower_bound": any(gaps),
            "absent_subagents": gaps.absent_subagents,
            "allowances": {traits.name: each.to_dict() for traits, each in learnt.items()},
            **({"groups": self._groups} if self._by else {}),
        }

    def _columns(self) -> Columns:
        columns = columns_of(self._groups or self._found.sessions)
        columns.pop("limit_hits_by_kind", None)
        return columns

    def _page(self) -> Page:
        page, learnt = pages.page(self._found), learnt_allowances(self._found.corpus)
        return page._replace(
            blocks=[
                *page.blocks,
                *(usage.group_blocks(self._by, self._groups) if self._by else ()),
                *(usage.describe_allowance(each, traits.title) for traits, each in learnt.items()),
            ]
        )

    def _drawing(self) -> "Drawing":
        from sim.report.figures import real

        return real.context_curve(self._found.session_named(self._session))


Paths = PathLike | Iterable[PathLike] | LogsResult


def logs(
    paths: PathLike | Iterable[PathLike],
    *,
    since: str | None = None,
    until: str | None = None,
    by: str | None = None,
    session: str | None = None,
    prices: PricesArgument = None,
    progress: Callable[[int, int], None] | None = None,
) -> LogsResult:
    """Read the logs of real sessions, and sum up their tokens, costs and compactions.

    `session` is part of the name of the one to draw; by default the longest. `prices` are in the words of the
    scenario key: `{"input": 1, "output": 4}` for all models, or `{"my-model": {"input": 1, "output": 4}}` for one.
    `by` also sums up every call by `day`, `week`, five-hour `block`, `model` or `folder`.
    """
    by = None if by is None else units.argument("--by", units.one_of(*GROUPINGS), by)
    return LogsResult(corpus_of(paths, since, until, progress, read_prices(prices)), session, by)


def corpus_of(
    paths: Paths,
    since: str | None,
    until: str | None,
    progress: Callable[[int, int], None] | None,
    given: GivenPrices,
    other_models: Iterable[str] = (),
) -> Corpus:
    """Read logs, or take those already read, at the prices `given`. Those may also name `other_models`."""
    if not isinstance(paths, LogsResult):
        corpus = read_corpus(paths, since, progress, given, until)
    elif since is not None or until is not None:
        raise InputError(
            f"{'until' if since is None else 'since'}: these logs are already read; give it to sim.logs"
        )
    else:
        corpus = paths._found.corpus if given == GivenPrices() else paths._found.corpus.priced(given)
    known = [given.billing(model).model for model in (*corpus.models, *other_models)]
    logged = {name for model, provider in corpus.served for name in names_of(model, provider)}
    for model in given.by_model:
        if model not in known and model not in logged:
            warn(f"--prices: no request in these logs is of {model[:80]!r}; {suggest(model, known)}")
    return corpus


def seed_of(seed: int) -> int:
    """Check the seed of a function that works on logs, which has no scenario to check it."""
    return units.argument("--seed", units.seed, seed)
