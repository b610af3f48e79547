"""The edits that `synonyms` allows differ a little between processors."""

from zlib import crc32

import pytest

from auditor.inference import fluency
from tests.counting import rows, serving


@pytest.mark.parametrize("fewer_in", ["baseline", "gated run"])
def test_a_baseline_with_other_allowed_edits_passes_the_same_model(command, monkeypatch, fewer_in):
    def run(name, flags):
        def gains(text, edits):
            lost = [name == fewer_in and crc32(ascii(edit[:3]).encode()) % 5 == 0 for edit in edits]
            return [-100.0 * gone for gone in lost]

        monkeypatch.setattr(fluency, "edit_gains", gains)
        server.texts.clear()
        return *command(server.url, rows(60), flags, out=name), set(server.texts)

    with serving() as server:
        _, before, asked_before = run("baseline", "--checks synonyms --search greedy --budget 3000")
        code, after, asked_after = run("gated run", "--baseline baseline")
    assert before.findings and asked_before != asked_after
    assert code == 0 and after.comparisons[0].new == after.comparisons[0].fixed == []
