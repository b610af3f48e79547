"""What may be changed in a text, and how sure we are that a reader accepts it."""

from collections.abc import Iterable
from pathlib import Path

from auditor.edits.space import Rules
from auditor.errors import InputError

CHECKS = ("synonyms", "typos")
RULES = ("strict", "paper")


def rules_for(
    check: str, rules: str, *, protect: Iterable[str] = (), synonyms: Path | None = None
) -> Rules:
    """The rules of one check. Typos are the same under `strict` and `paper`.

    `protect` holds words or phrases that are never edited. `synonyms` is a table or a file of
    word vectors: it replaces the substitutes of `paper`, and adds to those of `strict`.
    """
    for what, value, known in (("check", check, CHECKS), ("rules", rules, RULES)):
        if value not in known:
            raise InputError(f'Unknown {what} "{value}". Choose {" or ".join(known)}.')

    # Imported here because word lists and numpy would slow every start of the command.
    from auditor.edits.paper import PaperRules
    from auditor.edits.passage import protected_pattern
    from auditor.edits.strict import StrictRules
    from auditor.edits.typos import TypoRules
    from auditor.edits.user_synonyms import read_synonyms

    protected = protected_pattern([protect] if isinstance(protect, str) else protect)
    own = read_synonyms(Path(synonyms)) if synonyms else None
    if check == "typos":
        return TypoRules(protected)
    return StrictRules(protected, own) if rules == "strict" else PaperRules(protected, own)
