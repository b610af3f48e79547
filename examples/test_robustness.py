"""A robustness gate as a pytest test. Put your own model and data in place of these."""

from auditor import audit
from auditor.reports import terminal_summary

COMPLAINTS = ("no", "n't", "never", "too ", "but ")


def classify(texts):
    return ["negative" if any(c in text for c in COMPLAINTS) else "positive" for text in texts]


def test_typos_rarely_change_the_answer(tmp_path):
    report = audit(classify, "sample", checks="typos", budget=800, max_flip_rate=0.3, out=tmp_path)
    assert report.exit_code == 0, terminal_summary(report)
