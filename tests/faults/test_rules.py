"""Which causes are blamed, on made-up evidence."""

from random import Random

import pytest

from auditor.audits.faults.rules import Attempt, explain
from auditor.checks.base import Cause

ANY = Cause("Any addition")
FAMILIES = [Cause(f"Family {n}", family=True) for n in range(5)]
TRAIT = Cause("Any line break")


def attempts(rate_of, seed, *, root=True):
    """Five families of six kinds, each with three variants. The first kind of each has TRAIT."""
    random, made = Random(seed), []
    for family, cause in enumerate(FAMILIES):
        for kind in range(6):
            for tried in range(30):
                variant = tried % 3
                causes = (
                    *[ANY] * root,
                    *[TRAIT] * (kind == 0),
                    cause,
                    Cause(f"Kind {family}.{kind}"),
                    Cause(f"Variant {family}.{kind}.{variant}"),
                )
                made.append(Attempt(causes, random.random() < rate_of(family, kind, variant)))
    return made


CASES = {
    "Any addition": lambda *_: 0.15,
    "Family 2": lambda family, *_: 0.5 if family == 2 else 0.02,
    "Kind 1.3": lambda *place: 0.6 if place[:2] == (1, 3) else 0.02,
    "Variant 4.2.1": lambda *place: 1 if place == (4, 2, 1) else 0.02,
    "Any line break": lambda _, kind, __: 0.4 if kind == 0 else 0.02,
}


@pytest.mark.parametrize("title", CASES)
def test_the_level_that_explains_the_flips_is_named_and_little_else(title):
    found = [explain(attempts(CASES[title], seed)) for seed in range(10)]
    assert sum(rules[0].title == title for rules in found) >= 9
    assert all(len(rules) <= 3 for rules in found)


def test_kinds_of_one_family_that_flip_alike_are_one_fault():
    [rule] = explain(attempts(lambda f, k, _: 0.9 * (f == 0 and k in (2, 4)), 0, root=False))
    assert rule.title in ("Family 0: Kind 0.2; Kind 0.4", "Family 0: Kind 0.4; Kind 0.2")


def test_a_broad_cause_is_measured_without_its_worse_part():
    part, rest = explain(attempts(lambda *place: 0.9 if place[:2] == (1, 3) else 0.1, 0))
    assert rest.title == "Any addition, apart from the faults above"
    assert not rest.covers((ANY, *part.causes)) and rest.covers((ANY,))


def test_no_flip_no_rule():
    assert explain(attempts(lambda *_: 0, 0)) == explain([]) == []
