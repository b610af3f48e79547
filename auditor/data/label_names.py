"""What the names of labels say, before any answer is seen."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import product

from auditor.data.spelling import TRUTH, tidy

_ALIASES = {
    "pos": "positive",
    "neg": "negative",
    "neu": "neutral",
    "neut": "neutral",
    "entail": "entailment",
    "entails": "entailment",
    "entailed": "entailment",
    "contradict": "contradiction",
    "contradicts": "contradiction",
    "contradictory": "contradiction",
    "sciencetechnology": "scitech",
    "scienceandtechnology": "scitech",
    "sport": "sports",
    "unacceptable": "notacceptable",
    "ham": "notspam",
    "toxicity": "toxic",
}
_NOTHING_FOUND = {"other", "none", "normal", "clean", "ok", "safe"}
_MANY_CLASSES = 5


@lru_cache(maxsize=32_768)
def key(label: str) -> str:
    """The same for labels that differ in case, punctuation, prefix or a known alias."""
    bare = label.strip().casefold().removeprefix("__label__")
    bare = re.sub(r"^(?:label|class)[_ -]?(?=\d+$)|(?<=\d) ?stars?$", "", bare)
    bare = tidy(bare) or bare
    if re.fullmatch(r"-?[\d.]+", bare):
        return bare
    # C, C# and C++ are three labels, and so are A, A+ and A-.
    plain = re.sub(r"[\s_./&:,'()]|-(?!$)", "", re.sub(r"^(non|no(?=[\s_-]))", "not", bare))
    return _ALIASES.get(plain, plain) or bare


def number(label: str) -> int | None:
    """The index that a label such as `1`, `LABEL_1` or `true` stands for."""
    plain = key(label)
    return int(plain) if re.fullmatch(r"-?\d{1,18}", plain) else TRUTH.get(plain)


def order(label: str) -> tuple[bool, int, str]:
    index = number(label)
    return index is None, index or 0, label


def indexed(labels: Sequence[str]) -> bool:
    return all(number(label) is not None for label in labels)


def find(label: str, among: Sequence[str]) -> str | None:
    """The one label that is a spelling of this one."""
    forms: list[Callable[[str], str]] = [str, str.casefold, key]
    for form in forms:
        if found := {other for other in among if form(other) == form(label)}:
            return found.pop() if len(found) == 1 else None
    return None


def opposites(
    left: Sequence[str], free: Sequence[str], mapping: Mapping[str, str]
) -> dict[str, str]:
    """With two classes and `toxic` matched, `not_toxic` is whatever the other side calls it."""
    if len(left) == len(free) == len(mapping) == 1:
        denials = {"not" + key(label) for label in mapping} | _NOTHING_FOUND
        if {key(left[0]), key(free[0])} & denials:
            return {left[0]: free[0]}
    return {}


def same_numbers(left: Sequence[str], free: Sequence[str]) -> dict[str, str]:
    """Equal indices, if both sides span the same range: 1 of 1-2 is not LABEL_1 of 0-1."""
    ours, theirs = _by_number(left), _by_number(free)
    same_range = ours and theirs and (min(ours), max(ours)) == (min(theirs), max(theirs))
    return _equal_numbers(left, free) if same_range else {}


def conventional(left: Sequence[str], free: Sequence[str]) -> dict[str, str]:
    """The usual reading of numbers as names, in which 0 is negative or `not_toxic`."""
    return _usual_names(left, free) or {name: at for at, name in _usual_names(free, left).items()}


def in_order(left: Sequence[str], free: Sequence[str], complete: bool) -> dict[str, str]:
    """The plain reading of many classes, of which the first answers cannot cover each."""
    if len(same := _equal_numbers(left, free)) == len(free) >= _MANY_CLASSES:
        return same
    if complete and len(left) == len(free) >= _MANY_CLASSES:
        return dict(zip(left, sorted(free, key=order) if indexed(free) else free, strict=True))
    return {}


def respell(label: str, mapping: Mapping[str, str]) -> str:
    """How the target would write a label that it has not given yet, going by the others."""
    index = number(label)
    if index is not None and mapping and indexed([*mapping, *mapping.values()]):
        known, answer = next(iter(mapping.items()))
        shift = (number(answer) or 0) - (number(known) or 0)
        return re.sub(r"\d+", str(index + shift), answer, count=1)
    cases: list[Callable[[str], str]] = [str, str.lower, str.upper, str.title, str.capitalize]
    for case, joint in product(cases, (None, " ", "_", "-")):
        spelt = {
            name: case(re.sub(r"[ _-]", joint, name) if joint else name)
            for name in (label, *mapping)
        }
        if all(spelt[name] == answer for name, answer in mapping.items()):
            return spelt[label]
    return label


def _by_number(labels: Sequence[str]) -> dict[int, str]:
    found = {index: label for label in labels if (index := number(label)) is not None}
    return found if len(found) == len(labels) else {}


def _equal_numbers(left: Sequence[str], free: Sequence[str]) -> dict[str, str]:
    theirs = _by_number(free)
    return {label: theirs[index] for index, label in _by_number(left).items() if index in theirs}


def _usual_names(indices: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    numbered = dict(sorted(_by_number(indices).items()))
    named = {key(name): name for name in names}
    scale = ["negative", "positive"]
    if len(named) == 2:
        scale = next((["not" + name, name] for name in named if "not" + name in named), scale)
    if list(numbered) in ([0, 1, 2], [-1, 0, 1]):
        scale = ["negative", "neutral", "positive"]
    if len(numbered) != len(scale) or not {*scale} <= named.keys() <= {*scale, "neutral"}:
        return {}
    return {index: named[name] for index, name in zip(numbered.values(), scale, strict=True)}
