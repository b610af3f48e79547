"""The lines of the table that no language model judges, and the positions that they need."""

import random
import re

import pytest

from auditor.checks import load_check
from auditor.edits import apply
from auditor.inference import fluency
from auditor.languages import language
from auditor.languages.english import rewordings, table
from auditor.languages.english.untouchable import NEGATIONS
from auditor.languages.passage import Passage
from tests.edits.helpers import offered, space_for


def swaps(text):
    return rewordings.offers(Passage(text, language()), None)


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("The soup was bad.", "The soup was far from good."),
        ("The soup was very bad, but cheap.", "The soup was far from good, but cheap."),
        ("It is slow and boring.", "It is slow and far from exciting."),
        ("How do I close it?", "How can I close it?"),
        ("how do i close it?", "how can i close it?"),
        ("HOW DO I CLOSE IT?", "HOW CAN I CLOSE IT?"),
        ("Hello, can I close it?", "Hello, is it possible to close it?"),
        ("OMG! It is here.", "Oh my gosh! It is here."),
        ("Please send it back.", "Kindly send it back."),
        ("So I want to close it.", "So I'd like to close it."),
        ("So I think it’s lost.", "So I’d say it’s lost."),
        ("I want to go , too .", "I 'd like to go , too ."),
        ("I can’t open it.", "I’m not able to open it."),
        ("The soup is not tasty.", "The soup is far from tasty."),
        ("It is one of the best.", "It is among the best."),
        ("I felt happy to help.", "I felt glad to help."),
        ("The bridge felt unsafe.", "The bridge felt dangerous."),
        ("We assess the work.", "We evaluate the work."),
        ("It was a TERRIBLE idea.", "It was an AWFUL idea."),
        ("Bank Shuts Ten Branches Amid Losses", "Bank Shuts Ten Branches In the Midst of Losses"),
        ("Mayor Vows To Rebuild Flooded Homes", "Mayor Pledges to Rebuild Flooded Homes"),
        ("@ann lunch with the team", "@ann lunch w/ the team"),
        ("We know he left.", "We know that he left."),
        ("It is an underrated book.", "It is an unsung book."),
    ],
)
def test_it_is_offered(text, edited):
    assert edited in offered(text)


@pytest.mark.parametrize(
    "text",
    [
        "It was a bad soup.",
        "The soup was not bad.",
        "I don't think that the soup was bad.",
        "Nothing in this long and costly meal was bad.",
        "The soup was too bad.",
        "The soup was bad and salty.",
        "The soup was bad for me.",
        "It is bad, costly soup.",
    ],
)
def test_an_understatement_only_closes_an_affirmed_predicate(text):
    assert not [s for s in swaps(text) if s.old == "bad" and s.edit.kind == "understatement"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Do you take SWIFT transfers?", "SWIFT"),
        ("Is there a RAPID test for it?", "RAPID"),
        ("Can I make a swift transfer?", "swift"),
        ("I felt unsafe.", "unsafe"),
        ("It made us feel very unsafe.", "unsafe"),
        ("They told me that they will assess...", "assess"),
        ("They told me that they will assess… via @user", "assess"),
        ("Off to my work assess tomorrow", "assess"),
        ("The knife has a dull blade.", "dull"),
        ("We had lunch with the team.", "with"),
        ("Write to ann@example.com with the form.", "with"),
        ("Critics Praise A Beautiful Mind At Festival", "A Beautiful Mind"),
        ('Critics Hail "Dangerous Lies" At Film Festival', "Dangerous Lies"),
        ("We gave it to Helping Kids Read Books Together last year.", "Helping Kids"),
    ],
)
def test_a_word_in_another_sense_stays(text, kept):
    assert all(kept in edited for edited in offered(text))


def test_a_dateline_of_any_source_bars_asides():
    assert any(s.pos == "aside" for s in swaps("The outlook is dreadful."))
    assert all(s.pos != "aside" for s in swaps("OSLO (Newswire) - Rain. The outlook is dreadful."))


def test_trusted_swaps_skip_the_language_model(monkeypatch):
    judged = []
    monkeypatch.setattr(fluency, "edit_gains", lambda _, edits: judged.extend(edits) or [])
    assert len(space_for("How do I close it?").edits) >= 4
    assert judged == []


def test_protected_terms_stay_inside_a_phrase():
    space = space_for("I can't open it.", protect=["can't"])
    assert all("can't" in apply(space.text, [edit]) for edit in space.edits)


def test_protected_terms_stay_in_a_headline():
    text = "Bank Shuts Ten Branches Amid Losses"
    assert space_for(text).edits
    assert not space_for(text, protect=["amid"]).edits


def test_a_reworded_negation_keeps_its_force():
    kept = re.compile(
        r"n't|\b(?:not?|nobody|never|cannot|hardly|scarcely|far from|anything but|less than"
        r"|none|nothing|without|fail\w*|un\w+|dislike\w*|doubt|zero|little|insufficient|lacks|defies)\b"
    )
    # These heads only look negative.
    idioms = {"nothing but", "nothing more than", "no more than", "no matter", "whether or not"}
    idioms |= {"i ca n't believe", "i cannot believe", "not only", "not just", "goes nowhere"}
    idioms |= {"do n't forget", "do n't miss", "there 's no denying", "there is no denying"}
    for entries in table.entries().values():
        for entry in entries:
            head = " ".join(entry.head)
            if entry.trusted and not NEGATIONS.isdisjoint(entry.head) and head not in idioms:
                assert all(kept.search(new) for new in entry.substitutes), head


def test_each_swap_makes_another_text():
    heads = [e.head for entries in table.entries().values() for e in entries if e.trusted]
    draw = random.Random(0)
    for head in draw.sample(heads, 300):
        text = draw.choice(["It is {}.", "{} it?", "I think {} a dull book ."])
        text = text.format(re.sub(r" (?=n't|')", "", " ".join(head)))
        edited = [apply(text, [swap.edit]) for swap in swaps(text)]
        assert text not in edited
        assert len(set(edited)) == len(edited), text


@pytest.mark.parametrize("kind", table.TRUSTED_KINDS.values())
def test_each_kind_has_a_title(kind):
    edit = swaps("It was bad.")[0].edit._replace(kind=kind)
    assert kind not in [cause[0] for cause in load_check("synonyms").causes("It was bad.", edit)]
