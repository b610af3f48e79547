"""How the labels and names in a user's file are spelt, for comparing and for messages."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,18})(?:,0{1,2}|\.0+)?(?:[eE]\+?0+)?")
_NAME = re.compile(r"(?:[\w #%&()/:.+\[\]-]{0,31}[\w#%)\]])?")
# "none" is a real class in abuse data, so it is not here.
_MISSING = frozenset({"", "-", "nan", "null", "n/a", "#n/a", "<na>"})
TRUTH = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}


def tidy(value: object) -> str | None:
    """Write 1, 1.0, "01" and " 1 " alike; None for a cell that means "no label"."""
    label = unicodedata.normalize("NFKC", "" if value is None else str(value))
    label = " ".join(label.split()).removesuffix(".")
    if number := _WHOLE_NUMBER.fullmatch(label):
        return str(int(number[1]))
    return None if label.casefold() in _MISSING else label


def is_name(cell: str) -> bool:
    """Whether a cell looks like the name of a column or a class, and not like a text."""
    # Two characters of a script without spaces count as a word.
    wide = sum(unicodedata.east_asian_width(char) == "W" for char in cell)
    return bool(_NAME.fullmatch(cell.strip())) and max(len(cell.split()), wide / 2) <= 3


def names_listed(cells: list[str], most: int = 12) -> str:
    """Cells that should be names, for a message. Texts are left out, and short ones among them."""
    if 2 * sum(map(is_name, cells)) < len(cells):
        return f"{len(cells):,} that look like data, not names"
    return listed([cell if is_name(cell) else "(a text)" for cell in cells], most)


def listed(names: list[str], most: int = 12) -> str:
    """Users' names for a one-line message."""
    shown = [repr(name[:40])[1:-1] for name in names[:most]]
    return ", ".join(shown) + (f" and {len(names) - most:,} more" if len(names) > most else "")
