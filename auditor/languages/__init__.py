"""Words and their forms, one folder a language."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auditor.languages.base import Language

DEFAULT = "en"
_CLASSES = {"en": "auditor.languages.english.language:English"}


@cache
def language(code: str = DEFAULT) -> "Language":
    """Its word lists load on first use."""
    found: Language = resolve_name(_CLASSES[code])()
    return found
