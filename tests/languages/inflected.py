"""What the tests of Spanish and of German share."""

from random import Random

from auditor.audits.spaces import allowed
from auditor.checks import load_check
from auditor.checks.base import Options
from auditor.edits import apply
from auditor.languages import language
from auditor.languages.passage import Passage, protected_pattern

CHECKS = ["typos", "synonyms", "format", "context", "names", "identity", "evasion"]


def edits(code, text, check, protect=(), **options):
    passage = Passage(text, language(code), protected_pattern(protect, language(code)))
    return allowed(load_check(check, Options(**options)), passage).edits


def variants(code, text, check="synonyms", **options):
    return {apply(text, [edit]) for edit in edits(code, text, check, **options)}


def assert_sound_on_random_texts(code, check):
    words = [word for row in language(code).table("substitutes") for word in row[1].split(",")]
    odd = ["¿", "?", "¡", ",", "\n", "⟦", "→", "😀", "房间", "İ", "ß", "@ana", "http://a.b/que"]
    random = Random(0)
    for _ in range(25):
        text = " ".join([*random.sample(words, 6), *random.sample(odd, 3), words[0]])
        found = edits(code, text, check)
        assert found and found == edits(code, text, check)
        for edit in found:
            assert 0 <= edit.start <= edit.end <= len(text)
            assert apply(text, [edit]) != text
            if check == "synonyms":
                assert 0.9 <= edit.confidence <= 0.97
    assert not edits(code, "", check)


def assert_tables_are_whole(code):
    table = language(code).table
    rows = table("substitutes")
    heads = {head for row in rows for head in row[1].split(",") if row[2:] or "," in row[1]}
    assert len(heads) >= 900
    assert {name for row in rows for name in row[0].split()[1:]} <= set(language(code).vetoes)
    for name, least in [("trigger-phrases", 250), ("charged-words", 300), ("negations", 10)]:
        assert len({cell for (cell,) in table(name)}) >= least
