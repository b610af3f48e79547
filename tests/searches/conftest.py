import pytest

from tests.searches.planted import planted_similarity


@pytest.fixture
def planted_closeness(monkeypatch):
    monkeypatch.setattr(
        "auditor.searches.published.steps.phrase_similarities",
        lambda text, options, model: [planted_similarity([edit]) for edit in options],
    )
