"""The classes of one data set, however each row spells its own, and however many it has."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from auditor.data import limits
from auditor.data.columns import which_label
from auditor.data.spelling import TRUTH, is_name, names_listed, tidy
from auditor.errors import InputError

Class = str | tuple[str, ...] | None
UNUSABLE = "\0"
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(e[+-]?\d+)?")
_LIST = re.compile(r"\s*\[([^][]*)\]\s*")
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(\d+(?= \d)|[^\s,;][^,;]*)""")


class Classes:
    def __init__(self, name: str, one_label: str | None) -> None:
        self._name, self._one_label = name, one_label
        self._of_text = cache(self._learn)
        self._spellings: dict[str, str] = {}

    def of(self, cell: Any) -> Class:
        cell = cell.tolist() if hasattr(cell, "tolist") else cell
        if isinstance(cell, (list, tuple, set)):
            return self._of_list(cell)
        if isinstance(cell, (dict, bytes)):
            return UNUSABLE
        return None if cell is None else self._of_text(str(cell))

    def names(self, rows: Collection[Class], yes_or_no: bool) -> dict[Class, str]:
        """What the audit calls the class of each row. One that is left out means "no label"."""
        one, found = self._one_label, set(rows)
        if yes_or_no:
            return {cell: f"{one}" if truth else f"not {one}" for cell, truth in TRUTH.items()}
        sought = (tidy(one) or "").casefold()
        lists = {row: row for row in found if isinstance(row, tuple)}
        labels = sorted(row for row in found if isinstance(row, str))
        parts = {label: tuple(re.split(r" ?[,;|] ?", label)) for label in labels}
        # "Arts, crafts" is one class, unless "arts" or "crafts" is a label too.
        joined = any(
            len(row) > 1 and any(part in found or part == sought != "" for part in row)
            for label, row in parts.items()
            if not _FRACTION.fullmatch(label)
        )
        if joined or any(lists) or (one and lists):
            return self._with_or_without(dict([*parts.items(), *lists.items()]), sought)
        fractions = list(filter(_FRACTION.fullmatch, labels))
        texts = sum(not is_name(label) for label in labels)
        # Half stars are classes, probabilities are not; and classes are printed, texts never.
        if len(labels) > limits.MAX_CLASSES or len(fractions) > 10 or texts > max(2, len(rows) / 2):
            raise InputError(
                f"The labels of {self._name} are not classes ({names_listed(labels, 3)}; "
                f"the limit is {limits.MAX_CLASSES:,} classes). "
                "Pass --label-column NAME, or --label-column none to audit without labels."
            )
        # Hugging Face writes -1 for "no label". Beside other labels, only answers can tell.
        return {} if labels == ["-1"] else {label: self._spellings[label] for label in labels}

    def _with_or_without(self, rows: dict[Class, tuple[str, ...]], sought: str) -> dict[Class, str]:
        # In rows of 0 and 1 that all have one length, each position is a label.
        if self._spellings.keys() <= {"0", "1"} and len(set(map(len, rows.values()))) == 1:
            rows = {
                key: tuple(str(at) for at, on in enumerate(row) if on == "1")
                for key, row in rows.items()
            }
        one, labels = self._one_label, sorted({label for row in rows.values() for label in row})
        if sought not in labels:
            raise which_label(self._name, labels, one)
        return {key: f"{one}" if sought in row else f"not {one}" for key, row in rows.items()}

    def _of_list(self, cells: Iterable[object]) -> Class:
        items = [self.of(cell) for cell in cells]
        if UNUSABLE in items or any(isinstance(item, tuple) for item in items):
            return UNUSABLE
        labels = tuple(item for item in items if isinstance(item, str))
        return labels[0] if len(labels) == 1 else labels

    def _learn(self, cell: str) -> Class:
        if written := _LIST.fullmatch(cell):
            return self._of_list(map("".join, _ITEM.findall(written[1])))
        if (spelling := tidy(cell)) is None:
            return None
        if len(spelling) > limits.MAX_LABEL_CHARS or re.search("[\0\ud800-\udfff]", spelling):
            return UNUSABLE
        label = spelling.casefold()
        # The same spelling whatever the order of the rows: lower case if it occurs.
        self._spellings[label] = max(spelling, self._spellings.get(label, ""))
        return label
