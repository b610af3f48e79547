"""The guided search on planted weaknesses, beside TDE."""

import re

import numpy as np
import pytest

from auditor import audit
from auditor.data import load_dataset
from auditor.languages import language
from auditor.searches.guided.belief import Belief, Reading, Spread
from auditor.surrogate import Surrogate

PAPER = {"rules": "paper", "checks": "synonyms", "perplexity": False}


def word_model(labels_of):
    examples = load_dataset("sample").examples
    texts = [example.text for example in examples]
    model = Surrogate(sorted(set(labels_of(examples))), language()).fit(texts, labels_of(examples))

    def classify(batch):
        odds = np.exp(model.logits(batch))
        return [dict(zip(model.labels, row / row.sum(), strict=True)) for row in odds]

    return classify, texts


def first_flips(report):
    check = report.targets[0].checks["synonyms"]
    return check.flipped, sum(finding.trail[0][0] for finding in report.targets[0].findings)


@pytest.mark.parametrize("classes", [2, 4])
def test_without_labels_it_flips_more_than_tde_and_sooner(classes):
    classify, texts = word_model(
        lambda rows: [e.label + "ab"[classes > 2 and " the " in e.text] for e in rows]
    )
    options = {"examples": 30, "per_example": 8, "labels_only": True, **PAPER}
    guided, tde = (
        first_flips(audit(classify, texts, search=s, **options)) for s in ("guided", "tde")
    )
    assert guided[0] > tde[0] and guided[1] / guided[0] < tde[1] / tde[0]


@pytest.mark.parametrize("labels_only", [True, False])
def test_it_learns_a_weakness_from_other_examples(labels_only):
    """Only a doubled letter fools this model, and nothing but the answers can tell."""
    examples = load_dataset("sample").examples[:120]
    known = {word for example in examples for word in re.findall(r"\w+", example.text)}
    squeezed = {e.text: re.sub(r"(.)\1+", r"\1", e.text) for e in examples}
    labels = {squeezed[example.text]: example.label for example in examples}

    def classify(texts):
        items = []
        for text in texts:
            own = labels.get(re.sub(r"(.)\1+", r"\1", text))
            fooled = own is not None and not known.issuperset(re.findall(r"\w+", text))
            nearest = max(examples, key=lambda e: len({*e.text.split()} & {*text.split()}))
            positive = (nearest.label == "positive") != fooled
            score = 0.7 + len(nearest.text) % 29 / 100
            items.append({"label": "positive" if positive else "negative", "score": score})
        return items

    options = {"checks": "typos", "budget": 900, "labels_only": labels_only}
    guided = audit(classify, examples, **options).targets[0].checks["typos"]
    blind = audit(classify, examples, search="tde", per_example=8, **options).targets[0]
    assert guided.flipped > 1.5 * len(blind.findings)


def test_a_belief_matches_the_gaussian_formula():
    shared, gain = np.array([1.0, 1, 1, 0]), np.array([0.0, 1, 2, 0])
    spread, slots = Spread(np.array([1.0, 2, 1, 3]), shared, gain), np.array([0, 0, 1, 2])
    covariance = np.diag(spread.own**2) + np.outer(gain, gain)
    covariance += (slots[:, None] == slots) * np.outer(shared, shared)
    belief = Belief(spread, [slice(0, 2), slice(0, 2), slice(2, 3)], np.zeros(4))
    rows, values = np.array([[0.0, 1, 1, 1], [1, 0, 0, 1]]), np.array([2.5, -1])
    belief.observe(Reading((1, 2), 0, 2.5, 0.5))
    belief.observe(Reading((0,), 0, -1, 0.5))
    weights = covariance @ rows.T @ np.linalg.inv(rows @ covariance @ rows.T + 0.25 * np.eye(2))
    expected = covariance - weights @ rows @ covariance
    assert belief.mean == pytest.approx(weights @ values)
    assert belief.variance == pytest.approx(expected.diagonal())
    assert np.array([belief.column(i) for i in (0, 1, 2, -1)]) == pytest.approx(expected)
    belief.expect(prior := np.array([0.5, -1, 2, -3]))
    assert belief.mean == pytest.approx(prior + weights @ (values - rows @ prior))
