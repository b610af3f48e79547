"""How often the baseline gate fails, over simulated pairs of audits.

The gate's own code judges simulated outcomes. An example is misclassified, and flips, where a
Gaussian weakness passes a threshold; a retrained model keeps a given share of each weakness, and
its true rates also wander by a point.
"""

from statistics import NormalDist

import numpy as np

from auditor.baseline import compare
from auditor.engine.plan import make_plan
from auditor.reports.record import Accuracy, Budget, Check, Outcome, Target
from auditor.settings import Settings
from auditor.stats import rate_of

BUDGET = 5000
PAIRS = 400
ERROR_RATE = 0.15
WANDER = 0.01


def outcome(weakness: np.ndarray, rates: np.ndarray) -> Target:
    """Rows of `weakness` and `rates`: misclassification, synonyms, typos."""
    wrong, *flips = (w < NormalDist().inv_cdf(r) for w, r in zip(weakness, rates, strict=True))
    checks = {}
    for name, flipped in zip(("synonyms", "typos"), flips, strict=True):
        outcomes = [
            Outcome(example=str(i), flipped=flipped[i], queries=1) for i in np.flatnonzero(~wrong)
        ]
        rate = rate_of(sum(each.flipped for each in outcomes), len(outcomes))
        checks[name] = Check(**rate.model_dump(), outcomes=outcomes)
    return Target(
        name="model",
        budget=Budget(limit=BUDGET, sent=BUDGET, cached=0),
        sample={str(index): not each for index, each in enumerate(wrong)},
        accuracy=Accuracy(tested=len(wrong), correct=sum(~wrong), rate=None, interval=(0, 1)),
        checks=checks,
    )


def failures(examples: int, flip_rate: float, kept: float, rise: tuple[float, float]) -> float:
    random, failed = np.random.default_rng(0), 0
    rates = np.array([ERROR_RATE, flip_rate, flip_rate])
    for _ in range(PAIRS):
        old, fresh = random.standard_normal((2, 3, examples))
        new = kept * old + (1 - kept**2) ** 0.5 * fresh
        retrained = outcome(new, rates + np.array([0, *rise]) + random.normal(0, WANDER, 3))
        compare(retrained, outcome(old, rates), {})
        failed += any(gate.result == "fails" for gate in retrained.gates)
    return failed / PAIRS


def main() -> None:
    plan = make_plan(Settings(), BUDGET - 20, rows=10**6, mean_words=20, transfers=False)
    print(f"{plan.examples} examples, {PAIRS} retrains a cell\n")
    print("| Flip rate | Correlation | Unchanged | +15 points in one check | in both |")
    print("|---|---|---|---|---|")
    for flip_rate in 0.15, 0.4:
        for kept in 0.0, 0.7:
            rises = (0.0, 0.0), (0.15, 0.0), (0.15, 0.15)
            cells = (f"{failures(plan.examples, flip_rate, kept, rise):.1%}" for rise in rises)
            print(f"| {flip_rate:.0%} | {kept} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
