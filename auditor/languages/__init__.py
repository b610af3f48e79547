"""Words and their forms, one folder a language."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from auditor.errors import InputError

if TYPE_CHECKING:
    from auditor.languages.base import Language

DEFAULT = "en"
UNKNOWN = "und"
_CLASSES = {
    "en": "auditor.languages.english.language:English",
    "zh": "auditor.languages.chinese.language:Chinese",
    "es": "auditor.languages.spanish.language:Spanish",
    "de": "auditor.languages.german.language:German",
}


@cache
def language(code: str = DEFAULT) -> "Language":
    """One with no folder gets what suits any language. Word lists load on first use."""
    try:
        found: Language = resolve_name(_CLASSES.get(code, "auditor.languages.base:Language"))(code)
    except ModuleNotFoundError as missing:
        raise InputError(
            f"Texts in the language {code} need {missing.name}. In text-auditor's folder, run: "
            f"pip install '.[{code}]'"
        ) from missing
    return found
