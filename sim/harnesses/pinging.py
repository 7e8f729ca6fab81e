"""A harness that keeps its cache warm through a pause, but only where it expects that to pay."""

import math

from sim.harnesses.facts import Facts
from sim.scenario import derived
from sim.scenario.schema import Scenario


def pings_from(rule: Facts, scenario: Scenario) -> float:
    """Return the smallest context for which a ping is expected to save the rule's `least_saving`, or infinity.

    A ping costs a read. With the rule's `chance_of_return`, it makes a read of what would have been a write.
    """
    rates = derived.tariff(scenario).rates
    saving = rule["chance_of_return"] * (rates.cache_write - rates.cache_read) - rates.cache_read
    return 1e6 * rule["least_saving"] / saving if saving > 0 else math.inf
