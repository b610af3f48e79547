"""`audit replay` on made-up reports."""

import pytest

from auditor.cli import main
from auditor.reports import write_report
from tests.counting import serving
from tests.reports import samples


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*findings):
    write_report(samples.report(samples.target(findings=list(findings))), "saved")


@pytest.mark.parametrize(("more", "usd"), [([], "0.39"), (["--max-cost", "0.25"], "0.25")])
def test_the_worst_cost_counts_both_texts_of_a_pair(more, usd, tmp_path, capsys):
    save(samples.finding("a film", "film", "movie", context="x" * 200))
    with serving() as server:
        (tmp_path / "audit.toml").write_text(
            f'[targets.shop]\nurl = "{server.url}"\nprice = 0.01\nprice_unit_chars = 100\n'
        )
        assert main(["replay", "saved", "--target", "shop", "--dry-run", *more]) == 0
    assert f"at most 13 queries, costing at most ${usd}" in capsys.readouterr().out
    assert server.texts == []


def test_a_wrong_second_target_is_refused_before_the_first_is_paid():
    save(samples.finding("a film", "film", "movie"))
    with serving() as server:
        assert main(["replay", "saved", "--target", server.url, "--target", "gogle"]) == 2
    assert server.texts == []


@pytest.mark.parametrize(
    ("before", "now", "label_map"),
    [
        ("neg pos", "neg pos neu", "0=neg,1=pos,2=neu"),
        ("LABEL_0 LABEL_1", "LABEL_0 LABEL_1 LABEL_2", ""),
        ("neg pos", "NEGATIVE POSITIVE NEUTRAL", ""),
        ("neg pos", "bad good so-so", "0=bad,1=good,2=so-so"),
        ("0 1", "1 0 1", "0=1,1=0"),
    ],
    ids=["a map and a third class", "a third number", "respelt", "renamed", "renumbered"],
)
def test_findings_are_judged_in_the_targets_present_labels(before, now, label_map, capsys):
    (old_0, old_1), (new_0, new_1, other) = before.split(), now.split()
    fixed = samples.finding("bad film", "film", "movie", data_label="0", label=old_0)
    flips = samples.finding("fine film", "film", "movie", data_label="1", label=old_1)
    fixed.new_label, flips.new_label = old_1, old_0
    save(fixed, flips)
    answers = {"bad film": new_0, "bad movie": new_0, "fine film": new_1, "fine movie": other}
    with serving(lambda texts: [answers[text] for text in texts]) as server:
        assert main(["replay", "saved", "--target", server.url, "--label-map", label_map]) == 1
    shown = capsys.readouterr().out
    assert f"{flips.id} still flips" in shown and "fixed: 1; still flips: 1." in shown
