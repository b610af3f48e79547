from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.data.example import Example
from auditor.engine.plan import make_plan
from auditor.engine.sample import Pool
from auditor.settings import CHECKS, Settings

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@quick
@given(st.lists(st.integers(1, 60), min_size=1, max_size=5), st.integers(1, 100), st.randoms())
def test_a_sample_is_stratified_whatever_the_files_order(counts, size, random):
    rows = [Example(f"{c} {i}", label=str(c)) for c, n in enumerate(counts) for i in range(n)]
    sample = Pool(rows, 0, size).draw(size)
    assert len(set(sample)) == min(size, len(rows))
    drawn = Counter(example.label for example in sample)
    for label, count in enumerate(counts):
        assert abs(drawn[str(label)] - len(sample) * count / len(rows)) <= len(counts) / 2 + 1
    random.shuffle(rows)
    assert Pool(rows, 0, size + 5).draw(size + 5)[:size] == sample


@quick
@given(st.integers(1, 10**6), st.sets(st.sampled_from(CHECKS), min_size=1), st.integers(1, 10**4))
def test_a_plan_fits_its_budget(queries, checks, rows):
    plan = make_plan(
        Settings(checks=sorted(checks)), queries, rows=rows, mean_words=20, transfers=True
    )
    assert 1 <= plan.examples <= rows
    assert plan.examples + plan.triggers + plan.transfer <= queries
