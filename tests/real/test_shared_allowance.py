"""How well cost predicts Codex's `used_percent`, as docs/validation.md states it, where the public logs are at hand."""

from pathlib import Path

import numpy as np
import pytest

from sim.logged.allowance import steps_of
from sim.logged.ledger import Ledger
from sim.logs.gathering import read_corpus

LOGS = Path(__file__).parents[3] / "shared" / "logs" / "more" / "codex"
pytestmark = pytest.mark.skipif(not LOGS.is_dir(), reason="the public logs are not beside the checkout")


def held_out_error(corpus, weigh):
    """Each block's rise is predicted from the other blocks. The errors, without sign, over the whole rise."""
    ledger = Ledger(corpus)
    ledger.costs = weigh(ledger)
    steps = steps_of(ledger)
    used, rise = (np.bincount(ledger.block_of(steps.times), each) for each in (steps.dollars, steps.points))
    used, rise = used[used > 0], rise[used > 0]
    return abs(used * (rise.sum() - rise) / (used.sum() - used) - rise).sum() / rise.sum()


@pytest.mark.filterwarnings("ignore:no price is known for gpt-5.3-codex-spark")
@pytest.mark.parametrize("account", ["entireio-git-sync", "entityprocess-agentv"])
def test_the_published_errors_still_hold(account):
    corpus = read_corpus(LOGS / account)
    weights = {
        "List-price cost": lambda ledger: ledger.costs,
        "All tokens": lambda ledger: ledger.calls["context"] + ledger.calls["output_tokens"],
        "Uncached input and output": lambda ledger: (
            ledger.calls["input_tokens"] + ledger.calls["output_tokens"]
        ),
        "The number of calls": lambda ledger: np.ones(len(ledger.calls)),
    }
    page = (Path(__file__).parents[2] / "docs" / "validation.md").read_text(encoding="utf-8")
    for name, weigh in weights.items():
        (row,) = (line for line in page.splitlines() if line.startswith(f"| {name} |"))
        published = row.split("|")[2 if account == "entireio-git-sync" else 3]
        assert published.strip() == f"{held_out_error(corpus, weigh):.0%}"
