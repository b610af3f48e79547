from auditor.audits.spaces import allowed
from auditor.checks import load_check
from auditor.checks.base import Options
from auditor.edits import apply
from auditor.languages import language
from auditor.languages.english import rewordings
from auditor.languages.passage import Passage, protected_pattern

ALL_RULES = [("synonyms", "paper"), ("synonyms", "strict"), ("typos", "strict")]


def space_for(text, check="synonyms", rules="strict", *, visible_chars=None, protect=(), **options):
    loaded = load_check(check, Options(rules=rules, **options))
    protected = protected_pattern(protect, language())
    return allowed(loaded, Passage(text, language(), protected, visible_chars))


def variants(text, check="synonyms", rules="strict", **options):
    """Every text that one edit makes."""
    return {apply(text, [edit]) for edit in space_for(text, check, rules, **options).edits}


def offered(text):
    """Every rewording that grammar allows, before any is judged."""
    return {apply(text, [swap.edit]) for swap in rewordings.offers(Passage(text, language()), None)}
