import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from auditor.reports.binomial import at_most, upper_bound


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.integers(-1, 300), st.integers(0, 300), st.sampled_from([0, 0.01, 0.3, 0.5, 0.99, 1]))
def test_it_agrees_with_scipy(hits, total, chance):
    assert at_most(hits, total, chance) == pytest.approx(stats.binom.cdf(hits, total, chance))
    if 0 <= hits < total:
        exact = stats.beta.ppf(0.95, hits + 1, total - hits)
        assert upper_bound(hits, total) == pytest.approx(exact, abs=1e-5)
