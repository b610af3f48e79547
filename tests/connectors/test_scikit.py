import sys

import joblib
import numpy as np
import pytest
import sklearn.base
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from auditor import audit
from auditor.cli import main
from auditor.connectors.base import Query, SetupError
from auditor.errors import InputError
from auditor.reports import read_report

ROWS = [
    (f"The {thing} is {word}.", label)
    for thing in ("lamp", "chair", "table", "kettle", "window", "carpet")
    for word, label in [("rubbish", "rude"), ("overdue", "late"), ("lovely", "calm")]
]
TEXTS, LABELS = map(list, zip(*ROWS, strict=True))
INDICATORS = np.array([[label == "rude", label != "calm"] for label in LABELS], int)
QUERIES = [Query(text) for text in TEXTS]


def fitted(classifier, labels=LABELS, **options):
    return make_pipeline(CountVectorizer(**options), classifier).fit(TEXTS, labels)


def own_tokeniser(text):
    return text.split()


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(model):
        joblib.dump(model, "model.joblib")
        return "sklearn:model.joblib"

    return save


@pytest.mark.parametrize("labels", [LABELS, [t == "rude" for t in LABELS], [7, 1, 3] * 6])
@pytest.mark.parametrize(
    "classifier",
    [
        LogisticRegression(),
        LinearSVC(),
        OutputCodeClassifier(LinearSVC(), code_size=5, random_state=0),
        GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2),
    ],
)
async def test_the_label_is_what_predict_gives(target, saved, classifier, labels):
    connector = target(saved(fitted(classifier, labels)))
    answers = await connector.classify(QUERIES)
    assert [answer.label for answer in answers] == [str(label).lower() for label in labels]
    assert connector.facts.pinned
    if not isinstance(classifier, OutputCodeClassifier):
        assert all(max(a.scores, key=a.scores.get) == a.label for a in answers)


async def test_a_tuned_threshold_outranks_the_top_score(target, saved):
    tuned = FixedThresholdClassifier(LogisticRegression(), threshold=0.01)
    spec = saved(fitted(tuned, [int(label == "rude") for label in LABELS]))
    for table in ({}, {"label": "1"}):
        assert {a.label for a in await target(spec, **table).classify(QUERIES)} == {"1"}
    answers = await target(spec, label="1", threshold=0.5).classify(QUERIES[:2])
    assert [answer.label for answer in answers] == ["1", "not 1"]


@pytest.mark.parametrize("inner", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize("wrap", [OneVsRestClassifier, MultiOutputClassifier, ClassifierChain])
async def test_multi_label_estimators(target, saved, wrap, inner):
    spec = saved(fitted(wrap(inner), INDICATORS))
    with pytest.raises(SetupError, match=r"--label NAME.*from 0 to 1"):
        await target(spec).classify(QUERIES)
    with pytest.raises(SetupError, match="from 0 to 1"):
        target(spec, label="bad")
    answers = await target(spec, labels=["rude", "bad"], label="bad").classify(QUERIES[:3])
    assert [answer.label for answer in answers] == ["bad", "bad", "not bad"]


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda pipe: pipe[-1], "lacks its vectoriser"),
        (lambda pipe: {"model": pipe}, "holds a dict"),
        (lambda pipe: (pipe[0], pipe[1]), "holds a tuple"),
        (lambda pipe: pipe[0], "not a fitted classifier"),
        (sklearn.base.clone, "not a fitted classifier"),
        (lambda pipe: fitted(Ridge(), range(18)), "not a fitted classifier"),
    ],
)
async def test_what_is_no_text_classifier(target, saved, make, said):
    with pytest.raises(SetupError, match=said):
        target(saved(make(fitted(LogisticRegression()))))


async def test_a_file_of_another_version_or_kind(target, saved, monkeypatch, tmp_path):
    with monkeypatch.context() as old:
        old.setattr(sklearn.base, "__version__", "1.0.2")
        spec = saved(fitted(LogisticRegression()))
    with pytest.raises(SetupError, match=r"pip install scikit-learn==1\.0\.2"):
        target(spec)
    (tmp_path / "model.joblib").write_text("some notes")
    with pytest.raises(SetupError, match="not a whole joblib"):
        target(spec)


async def test_the_hash_does_not_vouch_for_the_owners_code(target, saved, monkeypatch):
    spec = saved(fitted(LogisticRegression(), analyzer=own_tokeniser))
    assert not target(spec).facts.pinned
    monkeypatch.delattr(sys.modules[__name__], "own_tokeniser")
    with pytest.raises(SetupError, match=r"missing here.*own_tokeniser"):
        target(spec)


def test_the_command_and_the_api_need_no_map(saved, tmp_path):
    pipe = fitted(LogisticRegression())
    (tmp_path / "data.csv").write_text("\n".join(map(",".join, [("text", "label"), *ROWS])))
    flags = ["--dataset", "data.csv", "--checks", "typos", "--budget", "100"]
    assert main(["--target", saved(pipe), *flags]) == 0
    reports = [read_report("audit-report")]
    for spec in (pipe, pipe.predict_proba, pipe.decision_function):
        reports.append(audit(spec, ROWS, checks="typos", budget=100))
    for report in reports:
        assert report.targets[0].labels == ["calm", "late", "rude"]
        assert report.targets[0].accuracy.rate == 1
    with pytest.raises(InputError, match="takes single"):
        audit(pipe, [{"premise": "A lamp.", "hypothesis": text} for text in TEXTS])
