"""The file, the screening of rewordings, and the edits that the check offers."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.checks.base import Options
from auditor.checks.paraphrases import replies
from auditor.checks.paraphrases.check import Paraphrases
from auditor.checks.paraphrases.file import Entry, RewordingsFile
from auditor.checks.paraphrases.screening import screened
from auditor.edits import apply
from auditor.errors import InputError
from auditor.languages import language
from auditor.languages.passage import Passage, protected_pattern

TEXT = "The soup was bad and it came late."
LINE = {
    "text": TEXT,
    "spans": [["came late", ["took ages to arrive"]], ["bad", ["far from good", "awful"]]],
    "whole": ["They were slow to bring a soup that was no good."],
}


def passage(text, *protect):
    return Passage(text, language(), protected_pattern(protect, language()))


def saved(tmp_path, content):
    path = tmp_path / "file.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_slots_are_in_order_and_a_whole_paraphrase_goes_with_nothing(tmp_path):
    check = Paraphrases(Options(rewordings=saved(tmp_path, json.dumps(LINE))))
    space = check.space(passage(TEXT))
    [whole], [awful, _], [ages] = (slot.options for slot in space.slots)
    assert apply(TEXT, [awful, ages]) == "The soup was awful and it took ages to arrive."
    assert apply(TEXT, [whole]) == LINE["whole"][0]
    assert space.confidence((awful, ages)) > 0 == space.confidence((whole, awful))
    assert space.changed((ages,)) == 2 / 8
    assert check.causes(TEXT, whole)[0] == check.causes(TEXT, awful)[0]


@pytest.mark.parametrize(
    ("text", "part", "new", "reason"),
    [
        ("It cannot be good.", "not", "never", "part not in the text"),
        ("I can't pay.", "can", "may", "part not in the text"),
        ("It is good.", "good", "good", "no change or a repeat"),
        ("It is good.", "good", "good " * 20, "too long or too short"),
        ("It is good.", "good", "fine\x1b[2J", "control characters"),
        ("I want a refund now.", "a refund", "my money", "protected term changed"),
        ("It took 3 days.", "3 days", "4 days", "number changed"),
        ("It took some days.", "some", "3", "number changed"),
        ("I liked the way Zorblat sang.", "Zorblat", "she", "name or link changed"),
        ("Mary was very kind to me.", "Mary was", "She was", "name or link changed"),
        ("thanks @acme for this", "@acme", "folks", "name or link changed"),
        ("Die Suppe war leider nicht sehr gut.", "Suppe", "Brühe", None),
        ("这个汤很难喝", "难喝", "不好喝", None),
        ("อาหารอร่อยมาก", "อร่อย", "รสดี", None),
        ("Oil Prices Rise As The Talks Fail", "Rise", "Climb", None),
    ],
)
def test_what_is_dropped(text, part, new, reason):
    edits, dropped = screened(passage(text, "refund"), Entry([(part, [new])]))
    assert dropped == ({reason: 1} if reason else {})
    assert [apply(text, [e]) for e in edits] == ([] if reason else [text.replace(part, new)])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + json.dumps(LINE) + "\r\n\r\n",
        json.dumps(LINE | {"spans": dict(LINE["spans"]), "whole": LINE["whole"][0], "id": 7}),
        json.dumps(LINE | {"whole": None}) + "\n" + json.dumps(LINE | {"text": TEXT + " "}),
    ],
)
def test_other_spellings_of_a_file_are_read_alike(tmp_path, content):
    digest = Entry(LINE["spans"], LINE["whole"]).digest
    assert RewordingsFile(saved(tmp_path, content))[TEXT].digest == digest


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"text": "private", "spa', "is not JSON"),
        (b'["private"]', "is not one JSON object"),
        (b'{"whole": ["private"]}', 'has no "text"'),
        (b'{"text": "private", "label": 1}', 'has neither "spans" nor "whole"'),
        (b'{"text": "private", "Span": [], "whole": []}', 'has "Span" where "spans" belongs'),
        (b'{"text": "private", "spans": ["a", ["b"]]}', 'has an entry in "spans"'),
        (b'{"text": "private", "whole": [1]}', "has something other than a text"),
        (b'{"text": "private caf\xe9", "whole": []}', "is not in UTF-8"),
    ],
)
def test_a_bad_line_is_named_and_not_quoted(tmp_path, line, message):
    with pytest.raises(InputError, match=f"Line 3 of .*file.jsonl {message}") as raised:
        RewordingsFile(saved(tmp_path, json.dumps(LINE).encode() + b"\n\n" + line))
    assert "private" not in str(raised.value)


def test_lines_are_added_after_an_owners_unfinished_last_line(tmp_path):
    path, odd = saved(tmp_path, json.dumps(LINE)), "a\u2028b\r\ud83d"
    RewordingsFile(path).add(odd, rejected=["c"])
    file = RewordingsFile(path)
    assert file[TEXT].whole == LINE["whole"] and file[odd].verdicts == {"c": False}


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('```json\n{"valid": true}\n```', True),
        ('<think>{"valid": true}</think> Here: {"valid": false}', False),
        ('{"valid": "false"}', None),
        ("It is not valid.", None),
    ],
)
def test_only_a_plain_verdict_counts(reply, verdict):
    assert replies.verdict_in(reply) is verdict


WORDS = st.sampled_from(["bad", "soup", "came late", "", " ", "7", "awful", TEXT])
JSON = st.recursive(WORDS | st.none() | st.integers(), st.lists, max_leaves=12)
PAIRS = st.lists(st.tuples(WORDS, st.lists(WORDS)))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(JSON | PAIRS, JSON)
def test_whatever_a_writer_says_what_is_saved_passes_again(spans, whole):
    line = replies.rewordings_in(
        json.dumps({"spans": spans, "whole": whole}), passage(TEXT, "soup")
    )
    file = RewordingsFile(None)
    file.add(TEXT, **line)
    edits, dropped = screened(passage(TEXT, "soup"), file[TEXT])
    assert not dropped
    assert all("soup" in (new := apply(TEXT, [edit])) and "7" not in new for edit in edits)


def test_a_reply_that_is_cut_short_keeps_its_complete_rewordings():
    line = replies.rewordings_in('Sure: {"spans": [["bad", ["awful", "far fr', passage(TEXT))
    assert line == {"spans": [("bad", ["awful"])], "whole": []}
