"""The function `sim.advise`, which finds the settings that would have made logged sessions cheaper."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.commands.advise import advising
from sim.commands.advise import page as advise_page
from sim.commands.advise.advice import Advice
from sim.errors import InputError, warn
from sim.files import PathLike
from sim.harnesses.editing import apply_edits, check_editable
from sim.harnesses.known import harnesses
from sim.harnesses.settings_file import read_settings_file
from sim.logged.sources import Paths, corpus_of, seed_of
from sim.logs.given_prices import GivenPrices, PricesArgument, read_prices
from sim.logs.time_span import time_of
from sim.model.types import MOST_REWORK
from sim.page.parts import Page
from sim.page.result import Analysed, Plottable, Reportable
from sim.runner.tasks import Compute, Progress
from sim.scenario import units
from sim.scenario.billing import EXAMPLE
from sim.scenario.workload import USUAL_REWORK

if TYPE_CHECKING:
    from sim.page.drawing import Drawing
    from sim.page.html.parts import Report


class AdviseResult(Analysed[Advice], Plottable, Reportable):
    """The result of `sim.advise`. Its table has a row for each combination of settings that was tried."""

    def __init__(
        self, advice: Advice, asked: Sequence[tuple[str, object]] = (), copy: Path | None = None
    ) -> None:
        super().__init__(advice)
        self._asked, self._copy = asked, copy

    def _document(self) -> dict[str, Any]:
        return self._analysis.to_dict(self._copy)

    def _long_rows(self) -> Iterator[dict[str, Any]]:
        return self._analysis.long_rows()

    def _page(self) -> Page:
        return advise_page.page(self._analysis, self._copy)

    def _drawing(self) -> "Drawing":
        from sim.commands.advise.charts import drawing

        return drawing(self._analysis)

    def _report(self) -> "Report":
        from sim.commands.advise.charts import report

        return report(self._analysis, self._asked)


def advise(
    paths: Paths,
    *,
    since: str | None = None,
    until: str | None = None,
    prices: PricesArgument = None,
    models: Iterable[str] = (),
    settings: PathLike | None = None,
    apply: bool = False,
    balanced: bool = False,
    cheapest: bool = False,
    rework: int = USUAL_REWORK,
    changed: str | None = None,
    allowance: float | str | None = None,
    seed: int = 0,
    engine: str = "fast",
    progress: Progress | None = None,
) -> AdviseResult:
    """Show where the money in some logs goes, and which settings of their harness would save some of it.

    The advice is the `balanced` choice, which saves most if forgetting is dear, unless the `cheapest` is asked for.
    `rework` is the usual number of extra requests after a compaction. `models` are other models to price the same
    work on. With `settings`, the advice starts from that file and is shown as a change to it, which `apply` makes.
    `changed` is when the settings last changed, to be told what has happened since. `allowance` is what a
    subscription allows in five hours, in list-price dollars; without it, one is learnt from the logs where they
    show it.
    """
    if apply and settings is None:
        raise InputError("--apply needs the file to change; name it with --settings")
    if balanced and cheapest:
        raise InputError("--balanced and --cheapest are two choices; give one")
    file = None if settings is None else read_settings_file(Path(os.path.expanduser(settings)))  # noqa: PTH111 - it never raises
    if allowance is not None:
        allowance = units.argument("--allowance", units.positive(units.money), allowance)
    question = advising.Question(
        file=file,
        models=None,
        rework=units.argument("--rework", units.count(0, MOST_REWORK), rework),
        prefers_balanced=not cheapest,
        changed=None if changed is None else time_of("--changed", changed),
        allowance=allowance,
        engine=Compute(engine).engine,
        seed=seed_of(seed),
    )
    asked = [models] if isinstance(models, str) else list(models)
    corpus = corpus_of(paths, since, until, progress, read_prices(prices), asked)
    if file and apply:
        check_editable(file, harnesses()[advising.harness_of_file(corpus, file)])
    advice = advising.advise(
        corpus, question._replace(models=_priced(asked, corpus.given) if asked else None)
    )
    flags = [("--since", since), ("--until", until), ("--changed", changed)]
    return AdviseResult(advice, flags, _apply(advice) if apply else None)


def _apply(advice: Advice) -> Path | None:
    """Make the advised change, if there is one, and return the copy that holds the file as it was."""
    if advice.advised is None or not (edits := advice.written(advice.advised).edits):
        return None
    try:
        return apply_edits(advice.what_if.writer.file, edits)
    except InputError as error:
        rows = advise_page.edit_rows(advice, edits)
        by_hand = "".join(f"\n  {name}: {old} -> {new}" for name, old, new in rows)
        raise InputError(f"{error}. Nothing was changed. Make this change by hand:{by_hand}") from None


def _priced(models: list[str], given: GivenPrices) -> list[str]:
    billings = [given.billing(model) for model in models]
    for billing in billings:
        if not billing.is_priced:
            how = billing.note(f"--prices 'MODEL={EXAMPLE}'") or ""
            warn(f"--model {billing.model[:80]} is left out. {how}")
    return [billing.model for billing in billings if billing.is_priced]
