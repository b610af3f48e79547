from auditor.edits import rules_for, strict
from auditor.edits.passage import Passage
from auditor.edits.space import apply

ALL_RULES = [("synonyms", "paper"), ("synonyms", "strict"), ("typos", "strict")]


def edits_of(space):
    return [edit for slot in space.slots for edit in slot.options]


def variants(text, check="synonyms", rules="strict", **options):
    """Every text that one edit makes."""
    return {
        apply(text, [edit]) for edit in edits_of(rules_for(check, rules, **options).space(text))
    }


def offered(text):
    """Every text that the strict rules put to their judge."""
    return {apply(text, [swap.edit]) for swap in strict.offers(Passage(text, None, None), None)}
