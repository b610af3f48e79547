"""How the labels and names in a user's file are spelt, for comparing and for messages."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,18})(?:,0{1,2}|\.0+)?(?:[eE]\+?0+)?")
# "none" is a real class in abuse data, so it is not here.
_MISSING = frozenset({"", "-", "nan", "null", "n/a", "#n/a", "<na>"})


def tidy(value: object) -> str | None:
    """Write 1, 1.0, "01" and " 1 " alike; None for a cell that means "no label"."""
    label = unicodedata.normalize("NFKC", "" if value is None else str(value))
    label = " ".join(label.split()).removesuffix(".")
    if number := _WHOLE_NUMBER.fullmatch(label):
        return str(int(number[1]))
    return None if label.casefold() in _MISSING else label


def listed(names: list[str], most: int = 12) -> str:
    """Users' names for a one-line message."""
    shown = [repr(name[:40])[1:-1] for name in names[:most]]
    return ", ".join(shown) + (f" and {len(names) - most:,} more" if len(names) > most else "")
