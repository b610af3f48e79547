"""Matching the data's labels to the target's.

Names that mean the same are matched at once. Numbers mean nothing by themselves, so they are
matched only once the target's first answers bear a reading out. A wrong match would turn right
answers into misclassifications, or hide a model whose classes are swapped: in doubt, stop.
"""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from auditor.data import label_names
from auditor.data.agreement import Agreement
from auditor.data.spelling import listed
from auditor.errors import InputError

_ENOUGH_ASKED = 8
"""Rows of a class that must go without an answer of its own before it counts as absent."""
_MOST_SUGGESTED = 6
NO_LABEL = "-1"


@dataclass(frozen=True)
class LabelMatch:
    """Each of the data's labels is in one of the first three fields, unless it is `unlabelled`."""

    mapping: dict[str, str]
    absent: set[str]
    """Labels that the target never gives, or that the user's map leaves out."""
    undecided: set[str]
    """More answers are needed."""
    constant: bool = False
    """Labels stayed unmatched because the target gave one label to rows of every class.

    They map to themselves, and the audit cannot be judged.
    """

    def unlabelled(self, label: str | None) -> bool:
        return label == NO_LABEL and label not in {*self.mapping, *self.absent, *self.undecided}


def parse_label_map(text: str) -> dict[str, str]:
    """Read `0=negative,1=positive`. An empty right side, as in `2=`, sets that class aside."""
    given: dict[str, str] = {}
    for entry in filter(str.strip, re.split(r"(?<!\\),", text)):
        sides = [re.sub(r"\\([,=])", r"\1", side).strip() for side in re.split(r"(?<!\\)=", entry)]
        if len(sides) != 2 or not sides[0]:
            raise InputError(
                f"--label-map has {entry.strip()!r} where DATA=TARGET belongs. "
                "Write it like --label-map 0=negative,1=positive."
            )
        if given.setdefault(sides[0], sides[1]) != sides[1]:
            raise InputError(f"--label-map maps {sides[0]!r} to two labels. Keep one.")
    return given


def excluded_by(given: Mapping[str, str], labels: Sequence[str]) -> set[str]:
    """The data's labels that the user's map sets aside."""
    dropped = (str(written) for written, answer in given.items() if not answer)
    return {label for written in dropped if (label := label_names.find(written, labels))}


def label_map_text(mapping: Mapping[str, str]) -> str:
    """What `parse_label_map` reads."""
    sides = ((" ".join(side.split()) for side in entry) for entry in mapping.items())
    return ",".join("=".join(re.sub(r"([,=])", r"\\\1", side) for side in two) for two in sides)


def match_labels(
    data_labels: Iterable[str],
    target_labels: Iterable[str],
    *,
    complete: bool,
    observed: Sequence[tuple[str, str]] = (),
    given: Mapping[str, str] | None = None,
    final: bool = False,
) -> LabelMatch:
    """Match what is certain by now. With `final`, nothing is left undecided.

    `target_labels` are all that the target can give, in its own order, if `complete`; else those
    seen so far. `observed` holds (data label, target's answer) for each example asked, and
    `given` is the user's map. Raises `InputError`, with a map to paste, where they do not match.
    """
    data = sorted(set(data_labels), key=label_names.order)
    target = list(dict.fromkeys([*target_labels, *(answer for _, answer in observed)]))
    agreement = Agreement(observed)
    told = _read_given(given or {}, data, target, complete)
    absent = {label for label, answer in told.items() if not answer}
    mapping = {label: answer for label, answer in told.items() if answer in target}
    for label in data:
        named = label not in told and label_names.number(label) is None
        if named and (same := label_names.find(label, target)) is not None:
            mapping[label] = same

    def unmatched() -> tuple[list[str], list[str]]:
        left = [label for label in data if not (label in mapping or label in absent)]
        return left, [answer for answer in target if answer not in mapping.values()]

    def refuse() -> InputError:
        return _mismatch(data, target, dict.fromkeys(absent, "") | mapping, agreement)

    left, free = unmatched()
    if left and (not target or (agreement.constant and (free or not complete))):
        if not final:
            return LabelMatch(mapping, absent, set(left))
        own = {label: told.get(label, label) for label in left}
        return LabelMatch(mapping | own, absent, set(), agreement.constant)

    if free and (open_labels := [label for label in left if label not in told]):
        found = _infer(open_labels, free, mapping, agreement, complete=complete, final=final)
        if found is None and final and NO_LABEL in open_labels:
            found = _without_minus_one(open_labels, free, agreement)
        if found is None:
            if final or agreement.beyond_doubt(left, free):
                raise refuse()
            return LabelMatch(mapping, absent, set(left))
        mapping |= found
        left, free = unmatched()
    if len(mapping) > 1 and (complete or final):
        left = [label for label in left if label != NO_LABEL or label in told]
    if complete:
        return LabelMatch(mapping, absent | set(left), set())
    if not final:
        return LabelMatch(mapping, absent, set(left))
    for label in left:
        if label in told:
            if agreement.commonest(label) in free:
                raise refuse()
            mapping[label] = told[label]
        elif len(data) <= 3 or agreement.asked[label] >= _ENOUGH_ASKED:
            absent.add(label)
        else:
            # A few dozen answers cannot show every one of many classes.
            mapping[label] = label_names.respell(label, mapping)
    return LabelMatch(mapping, absent, set())


def _read_given(
    given: Mapping[str, str], data: list[str], target: list[str], complete: bool
) -> dict[str, str]:
    """The user's map in the data's spelling and, as far as it is known, the target's."""

    def unknown(name: str, side: str, labels: list[str]) -> InputError:
        return InputError(
            f"--label-map names {name!r}, which is not a label of the {side} "
            f"({listed(labels)}). Write each entry as DATA=TARGET."
        )

    told = {}
    for written, answer in given.items():
        if (label := label_names.find(str(written), data)) is None:
            raise unknown(written, "data", data)
        same = label_names.find(str(answer), target) if answer != "" else ""
        if same is None and (complete or (answer == "?" and target)):
            raise unknown(answer, "target", target)
        told[label] = str(answer) if same is None else same
    return told


def _infer(
    left: list[str],
    free: list[str],
    mapping: Mapping[str, str],
    agreement: Agreement,
    *,
    complete: bool,
    final: bool,
) -> dict[str, str] | None:
    """Pair labels that no name joins; those left out have no counterpart. None: not certain."""
    if opposite := label_names.opposites(left, free, mapping):
        return opposite
    if same := label_names.same_numbers(left, free):
        # Equal numbers stand unless the answers speak against them: the model may just be poor.
        stands = agreement.supports(same) or (final and not agreement.contradicts(same))
        return same if stands else None
    if usual := label_names.conventional(left, free):
        if agreement.supports(usual) or (final and agreement.supports(usual, 1 / len(usual))):
            return usual
        if len(usual) == 2:
            return None  # The reverse of the convention may be a fault of the target.
    if not label_names.indexed(left) and not label_names.indexed(free):
        # Each side may have classes that the other lacks, or two names may mean one class.
        heard = not complete or all(agreement.asked[label] >= _ENOUGH_ASKED for label in left)
        apart = not any(agreement.drawn_to(label, free) for label in left)
        return {} if final and len(mapping) > 1 and heard and apart else None
    ordered = label_names.in_order(left, free, complete)
    if (final or agreement.asked.keys() >= {*left}) and agreement.bears_out(ordered):
        return ordered
    return agreement.beyond_doubt(left, free)


def _without_minus_one(
    left: list[str], free: list[str], agreement: Agreement
) -> dict[str, str] | None:
    """The reading in which the classes start at 0, and -1 marks the rows without a label."""
    classes = [label for label in left if label != NO_LABEL]
    found = label_names.same_numbers(classes, free) or label_names.conventional(classes, free)
    zero = next((label for label in found if label_names.number(label) == 0), None)
    if zero is None or len(found) < max(2, len(free)) or not agreement.supports(found):
        return None
    # On a scale of -1, 0 and 1, it is the rows of -1 that get the lowest answer most surely.
    lead = agreement.share(NO_LABEL, found[zero]) - agreement.share(zero, found[zero])
    scale = lead > 0 or (lead == 0 and label_names.key(found[zero]) == "negative")
    return None if scale and agreement.asked[NO_LABEL] > 2 else found


def _mismatch(
    data: list[str], target: list[str], known: Mapping[str, str], agreement: Agreement
) -> InputError:
    """Suggests only what the answers show. A few answers cannot show each of many classes."""
    problem = (
        f"The data's labels ({listed(data)}) cannot be matched with certainty to the target's "
        f"({listed(target)})."
    )
    left = [label for label in data if label not in known]
    shown = {label: answer for label in left if (answer := agreement.usual(label))}
    if not shown or len(left) > _MOST_SUGGESTED:
        return InputError(
            f'{problem} Name the target\'s classes in order with "labels" in audit.toml, or pass '
            "--label-map DATA=TARGET,DATA=TARGET"
        )
    guess = {label: known.get(label, shown.get(label, "?")) for label in data}
    hits, total = agreement.count({label: answer for label, answer in guess.items() if answer})
    step = "fill in or delete each ?, and" if set(left) - {*shown} else "if it is right,"
    return InputError(
        f"{problem} This map agrees with {hits} of {total} first answers; {step} pass "
        f"--label-map {shlex.quote(label_map_text(guess))}"
    )
