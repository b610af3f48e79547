"""One row of a data set, and the rows that an audit holds."""

from collections import Counter
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple


class Example(NamedTuple):
    """A text to edit. For a pair, `context` is the premise and `text` the hypothesis."""

    text: str
    context: str | None = None
    label: str | None = None

    @property
    def id(self) -> str:
        """Stable across files, row order and labels."""
        content = self.text if self.context is None else f"{self.context}\0{self.text}"
        return blake2b(content.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Dataset:
    """The usable rows of a data set, each text once, in the file's order."""

    name: str
    examples: list[Example]
    set_aside: Counter[str]
    """Rows that cannot be used, by reason: `empty`, `duplicate`, `too long` and so on."""
    notes: tuple[str, ...] = ()
    """What the user should be told about how the file was read, one line each."""
