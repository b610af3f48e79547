from collections import Counter
from functools import partial

from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.audits.check_set import CheckSet
from auditor.audits.plan import make_plan
from auditor.audits.sample import Pool
from auditor.audits.settings import Settings
from auditor.checks import BUILT_IN
from auditor.data.example import Example

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def planner(queries, rows=10**6, **options):
    checks = CheckSet(Settings(**options), {})
    return partial(make_plan, checks, queries, examples=None, rows=rows, mean_words=20)


@quick
@given(st.lists(st.integers(1, 60), min_size=1, max_size=5), st.integers(1, 100), st.randoms())
def test_a_sample_is_stratified_whatever_the_files_order(counts, size, random):
    rows = [Example(f"{c} {i}", label=str(c)) for c, n in enumerate(counts) for i in range(n)]
    sample = Pool(rows, 0, size).draw(size)
    assert len(set(sample)) == min(size, len(rows))
    drawn = Counter(example.label for example in sample)
    weights = Pool(rows, 0, size).weights(sample)
    for label, count in enumerate(counts):
        weighted = drawn[str(label)] * weights.get(str(label), 1)
        assert abs(weighted - len(sample) * count / len(rows)) <= len(counts) / 2 + 1
    random.shuffle(rows)
    assert Pool(rows, 0, size + 5).draw(size + 5)[:size] == sample


@quick
@given(
    st.integers(1, 10**6),
    st.sets(st.sampled_from(tuple(BUILT_IN)), min_size=1),
    st.integers(1, 10**4),
)
def test_a_plan_fits_its_budget(queries, checks, rows):
    plan = planner(queries, rows, checks=sorted(checks))(transfers=True)
    assert 1 <= plan.examples <= rows
    assert plan.examples + plan.triggers + plan.transfer <= queries


@quick
@given(
    st.integers(1, 10**5),
    st.sets(st.sampled_from(tuple(BUILT_IN)), min_size=1),
    st.lists(st.integers(0, 50), max_size=64),
    st.sampled_from([None, 1, 30]),
    st.sampled_from(["guided", "tde"]),
)
def test_knowing_the_supply_never_shrinks_the_sample(queries, checks, supply, limit, search):
    plan = planner(queries, checks=sorted(checks), per_example=limit, search=search)
    plan = partial(plan, transfers=False)
    supply = dict.fromkeys(plan().efforts, supply)
    assert plan().examples <= plan(supply=supply).examples <= max(1, queries - plan().triggers)


def test_texts_with_nothing_to_edit_leave_their_queries_to_more_examples():
    plan = planner(5000, checks="synonyms")
    assert plan(transfers=False, supply={"synonyms": [0, 0, 0, 1, 4]}).examples == (5000 - 250) // 2
    assert (
        plan(transfers=False, supply={"synonyms": [0] * 5}).examples
        == plan(transfers=False).examples
    )
