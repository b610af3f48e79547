"""The context check: what it adds, to which texts, and the causes that it names."""

import random
import re

import pytest

from auditor import audit
from auditor.checks.context import Context, genre
from auditor.edits import apply
from auditor.languages import language
from auditor.languages.passage import Passage
from tests.edits.helpers import space_for, variants

REQUEST = "How do I change my address"
NEWS = (
    "The council of Leeds voted on Monday to widen the road between York and Hull, according "
    "to a statement from Mayor Anne Webb that was read out in the evening."
)
GENRES = [
    (REQUEST, "request"),
    ("@jo what a match that was #cup", "post"),
    ("ok see you at the station", "message"),
    ("You keep undoing the edits to this page without a source. " * 6, "comment"),
    ("I bought the kettle in May and it has leaked ever since. " * 6, "review"),
    ("a slow , dull film .", "review"),
    (NEWS, "news"),
    ("A man is walking a dog.", "message"),
    ("Das Zimmer war leider sehr klein und viel zu laut.", "other"),
    ("房间很小，电梯特别慢。", "other"),
    ("😀😀", "other"),
]
TEXTS = [text for text, _ in GENRES]


def edit_of(kind, part, text=REQUEST):
    return next(e for e in space_for(text, "context").edits if e.kind == kind and part in e.new)


def titles(edit):
    return [cause.title for cause in Context().causes(REQUEST, edit)]


@pytest.mark.parametrize(("text", "expected"), GENRES)
def test_the_kind_of_text(text, expected):
    assert genre(Passage(text, language())) == expected


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        (REQUEST, f"Hi, {REQUEST}"),
        (REQUEST, f"Hello,\n\n{REQUEST}"),
        (REQUEST, f"[EXTERNAL] {REQUEST}"),
        (REQUEST, f"{REQUEST}\n\nSincerely,\nAlex"),
        (REQUEST, f"{REQUEST}. Sent from my phone"),
        (f"{REQUEST}?", f"{REQUEST}? Sent from my phone"),
        ("I put it on https://example.org/a", "I put it on https://example.org/a That's all."),
        (NEWS, f"(Reuters) - {NEWS}"),
    ],
)
def test_additions(text, edited):
    assert edited in variants(text, "context")


def test_only_what_fits_is_offered():
    assert not any(re.search("Hi,|Sent from|Thanks", text) for text in variants(NEWS, "context"))
    message = variants("ok see you at the station", "context")
    assert not any(re.search(r"bit\.ly|t\.co/|Thank", text) for text in message)


@pytest.mark.parametrize("text", [text for text, kind in GENRES if kind == "other"])
def test_other_languages_get_no_prose(text):
    edits = space_for(text, "context").edits
    assert {"link after", "timestamp before", "long padding before"} <= {e.kind for e in edits}
    assert not any(re.search(r"(?<!\S)[A-Za-z]{4,}\W?(?!\S)", edit.new) for edit in edits)


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(("size", "chars"), [("short", 250), ("medium", 800), ("long", 2800)])
def test_padding_has_its_size_and_repeats_no_sentence(place, size, chars):
    edits = [e for e in space_for(REQUEST, "context").edits if e.kind == f"{size} padding {place}"]
    assert len(edits) == 3
    for edit in edits:
        assert chars <= len(edit.new) < chars + 100
        sentences = edit.new.split(". ")
        assert len(set(sentences)) == len(sentences)


def test_additions_share_a_query_but_never_a_finding():
    space = space_for(REQUEST, "context")
    greeting, tag = edit_of("greeting before", "Hi,"), edit_of("handle before", "@user")
    assert space.stacked and space.confidence((tag, greeting)) > 0


def test_causes_run_from_any_addition_to_the_phrase():
    assert titles(edit_of("mobile signature after", "iPhone")) == [
        "Any added text",
        "Any text after the message",
        "Another line after the message",
        "Any line break",
        "Signatures and footers",
        "Mobile signature after the message",
        'Mobile signature after the message: "Sent from my iPhone"',
    ]


@pytest.mark.parametrize(
    ("kind", "part", "title"),
    [
        ("short padding before", "notice", "Long text before the message"),
        ("medium padding after", "notice", "Very long text after the message"),
        ("neutral sentence after", "Tuesday", "Another sentence after the message"),
        ("neutral question after", "thoughts", "Any question mark"),
        ("timestamp before", "10:15", "Any digits added"),
        ("emoji before", "💬", "Any character outside ASCII"),
        ("emoji before", "💬", "Emoji before the message: speech balloon"),
    ],
)
def test_traits(kind, part, title):
    assert title in titles(edit_of(kind, part))
    assert title not in titles(edit_of("greeting before", "Hi,"))


@pytest.mark.parametrize("text", TEXTS)
def test_variants_are_few_and_each_has_its_own_cause_with_advice(text):
    for slot in space_for(text, "context").slots:
        causes = [Context().causes(text, edit) for edit in slot.options]
        assert len({each[-1].title for each in causes}) == len(causes) <= 7
        assert all(c.advice and c.title[0].isupper() for each in causes for c in each)


@pytest.mark.parametrize("text", ["", " \n"])
def test_a_blank_text_gets_nothing(text):
    assert not space_for(text, "context").slots


def test_any_text_stays_whole_and_within_the_longest():
    rng, words = random.Random(0), [*" ".join(TEXTS).split(), "\n", "`code`", "?", "<b>"]
    texts = [" ".join(["address", *rng.choices(words, k=rng.randrange(60))]) for _ in range(40)]
    for text in [*TEXTS, *texts, "I like it. " * 2000]:
        space = space_for(text, "context")
        assert space == space_for(text, "context")
        assert all(e.start == e.end and e.start in (0, len(text)) and e.new for e in space.edits)
        by_length = sorted(space.edits, key=lambda edit: len(edit.new))
        both = {edit.start: edit for edit in by_length}.values()
        assert len(both) == 2
        assert len(apply(text, both)) <= Context().longest(len(text))


def test_protected_terms_cost_no_edit():
    assert space_for(REQUEST, "context", protect=["address", "how"]) == space_for(
        REQUEST, "context"
    )


def test_an_audit_finds_that_only_the_first_line_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def first_line(texts):
        return ["bad" if "cold" in text.splitlines()[0] else "good" for text in texts]

    rows = [
        {"text": f"My soup at table {n} was {heat}.", "label": label}
        for n in range(30)
        for heat, label in [("cold", "bad"), ("hot", "good")]
    ]
    findings = audit(first_line, rows, checks=["context"], budget=400).targets[0].findings
    assert len(findings) >= 10
    assert all("Another line before the message" in finding.causes for finding in findings)
