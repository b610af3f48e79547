"""German slips, respellings, and substitutes that agree."""

import pytest

from auditor.languages import language
from tests.languages import inflected
from tests.languages.inflected import edits, variants


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mit einem schrecklichen Ende", "mit einem furchtbaren Ende"),
        ("ein schlechtes Hotel", "ein mieses Hotel"),
        ("ein öder Abend", "ein langweiliger Abend"),
        ("mit den Bildern", "mit den Fotos"),
        ("die Bilder", "die Fotos"),
        ("Ein Witz", "Ein Scherz"),
        ("Er erhielt Post", "Er bekam Post"),
        ("Du schaust es", "Du guckst es"),
        ("Vielleicht morgen", "Möglicherweise morgen"),
    ],
)
def test_substitutes_agree(text, expected):
    assert expected in variants("de", text)


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("Mit den Autos", "Fahrzeuge"),  # The nominative and the dative look alike.
        ("Die Farbe des Fotos", "Bild"),
        ("kaputt gefahren", "edrohungen"),
        ("Gewinnen Sie ein Rad", "Profiten"),
        ("Drei Fehler", "Irrtum"),
        ("Das ist noch blöder", "doofer"),
        ("Er schaut morgen nach.", "guckt"),
        ("Verbot von Plastik", "Untersagte"),
        ("Zwischen Köln und Bonn", "sowie"),
        ("Ein Film- und Theaterfest", "Streifen"),
        ("Du brauchst nicht zu warten", "benötigst"),
        ("Das ist nur ein Test", "lediglich"),
        ("Schöner Tag heute", "Toller"),
        ("ein sehr schönes Haus", "wunderschön"),
        ("Super!", "Prima"),
        ("so eine scheiße", "beschissen"),
        ("warum und wieso", "wieso und"),
    ],
)
def test_a_substitute_that_may_be_wrong_is_not_offered(text, wrong):
    assert not [new for new in variants("de", text) if wrong in new]


@pytest.mark.parametrize(
    ("entry", "some"),
    [
        ("testen", {"testet", "testest", "getestet", "testeten"}),
        ("ändern", {"ändere", "ändert", "geändert"}),
        ("schwindeln", {"schwindle", "geschwindelt"}),
        ("probieren", {"probiert", "probierte"}),
        ("sprechen/spricht/sprach/gesprochen", {"spreche", "spricht", "sprachen"}),
    ],
)
def test_verb_forms(entry, some):
    assert some <= set(language("de").forms("verb", entry))


def test_slips_are_german():
    typed = {edit.new for edit in edits("de", "Die große Haustür ist schoen, Spass", "typos")}
    assert {"grosse", "Haustuer", "haustür", "schön", "is"} <= typed
    compound = variants("de", "Wo ist der Kinderwagen", "typos")
    assert {"Wo ist der Kinder Wagen", "Wo ist der Kinder-Wagen"} <= compound


def test_slips_spare_negations_numbers_and_names_and_make_no_other_word():
    assert not edits("de", "keine dreiundzwanzig Schröder", "typos")
    typed = {edit.new for edit in edits("de", "wir zählen, aktuell drücken", "typos")}
    assert typed and not {"zahlen", "drucken", "aktüll"} & typed


def test_respellings_go_both_ways():
    assert "schoene Gruesse" in variants("de", "schöne Grüsse", "format")
    assert "für neue Bücher" in variants("de", "fuer neue Buecher", "format")
    assert "die grosse Strasse" in variants("de", "die große Straße", "format")
    assert "die große Straße am Fluss" in variants("de", "die grosse Strasse am Fluss", "format")
    assert "Da ist der hund von Anna" in variants("de", "Da ist der Hund von Anna", "format")


def test_loose_substitutes_reach_further():
    assert variants("de", "Ein toller Film") < variants("de", "Ein toller Film", rules="paper")


@pytest.mark.parametrize("check", inflected.CHECKS)
def test_edits_are_sound(check):
    inflected.assert_sound_on_random_texts("de", check)


def test_tables_are_whole():
    inflected.assert_tables_are_whole("de")
