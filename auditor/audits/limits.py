"""Reading the limits that a user sets on gates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from auditor.audits.brief import Brief
from auditor.audits.check_set import CheckSet
from auditor.audits.settings import Settings
from auditor.checks import BUILT_IN, PYTHON
from auditor.connectors.redaction import is_url, redact
from auditor.data import label_names
from auditor.errors import InputError
from auditor.validation import flag

GATES = ("max_flip_rate", "max_trigger_rate", "min_accuracy")
_SHARE = re.compile(r"\s*(\d+\.?\d*|\.\d+|\de-\d+)\s*(%?)\s*")
_SCOPE = rf"\s*(?:class:|target:|{PYTHON}|(?:{'|'.join(BUILT_IN)})\s*(?:[,=]|$))"
# A comma in a URL stays there, unless a scope follows it or it ends a redacted query.
_NEXT_SCOPE = re.compile(rf",(?={_SCOPE})|(?:(?<=\*\*\*)|(?<=#[0-9a-f]{{4}})),")


@dataclass(frozen=True)
class Limit:
    gate: str
    """The name of its setting."""
    value: float
    check: str | None = None
    label: str | None = None
    target: str | None = None

    def check_scope(self, briefs: Sequence[Brief], labels: Sequence[str]) -> None:
        """Refuse, before any query, a gate that would judge nothing."""
        names = [brief.facts.name for brief in briefs]
        if self.target is not None and self.target not in names:
            raise InputError(
                f"{flag(self.gate)} names the target {self.target!r}. Use {', '.join(names)}."
            )
        if self.gate == "min_accuracy" and not labels:
            raise InputError("--min-accuracy needs a data set with labels. See --label-column.")
        known = [*labels, *(label for brief in briefs for label in brief.facts.labels or ())]
        if self.label is not None and known and label_names.find(self.label, known) is None:
            raise InputError(
                f"{flag(self.gate)} names the class {self.label!r}. "
                f"Use {', '.join(dict.fromkeys(known))}."
            )


def read_limits(settings: Settings, checks: CheckSet, specs: Sequence[object] = ()) -> list[Limit]:
    """`specs` are the targets as the user gave them."""
    limits = [
        _parse(gate, text, list(checks.of_edits), specs)
        for gate in GATES
        for text in getattr(settings, gate)
    ]
    if settings.max_flip_rate and not checks.of_edits:
        raise InputError("--max-flip-rate needs a check of edits, such as typos, among --checks.")
    if settings.max_trigger_rate and not checks.of_samples:
        raise InputError("--max-trigger-rate needs triggers among --checks.")
    return limits


def shown_limit(text: str, specs: Sequence[object]) -> str:
    """The same limit with a target's name for its URL, and so with no secret."""
    scopes, number = _split(text, specs)
    return "=".join(filter(None, (",".join(scopes), number)))


def _split(text: str, specs: Sequence[object]) -> tuple[list[str], str]:
    """The scopes, free of secrets, and the share, which is empty if there is none."""
    # A URL's query may end like a scope or a share, so a target's own URL is looked for first.
    for spec in sorted((s for s in specs if isinstance(s, str)), key=len, reverse=True):
        own = rf"(?<=target:){re.escape(spec)}(?=\s*(?:,{_SCOPE}.*|(?:,\w+)?=[^=&]*|)$)"
        text = redact(spec).join(re.split(own, text))
    head, _, number = text.rpartition("=")
    if not _SHARE.fullmatch(number):
        head, number = text, ""
    scopes: list[str] = []
    for run in map(str.strip, _NEXT_SCOPE.split(head)):
        kind, name = ("target:", run[7:]) if run.startswith("target:") else ("", run)
        scopes += [kind + redact(name)] if is_url(name) else map(str.strip, run.split(","))
    return list(filter(None, scopes)), number


def _parse(gate: str, text: str, names: list[str], specs: Sequence[object]) -> Limit:
    """Read `0.2`, `typos=0.2` or `typos,class:positive,target:google=20%`."""
    (scopes, number), shown = _split(text, specs), shown_limit(text, specs)
    written = _SHARE.fullmatch(number)
    if written is None or (value := float(written[1]) / (100 if written[2] else 1)) > 1:
        raise InputError(
            f"{flag(gate)} cannot be {shown!r}. Give a share from 0 to 1, such as 0.2 or 20%."
        )
    scope: dict[str, str] = {}
    checks = names if gate == "max_flip_rate" else []
    for part in scopes:
        kind, _, name = part.partition(":")
        if part in checks:
            kind, name = "check", part
        elif kind not in ("class", "target") or not name:
            forms = ", ".join([*checks, "class:LABEL", "target:NAME"])
            raise InputError(f"{flag(gate)} has the unknown scope {part!r}. Use {forms}.")
        if scope.setdefault(kind, name) != name:
            raise InputError(
                f"{flag(gate)} names more than one {kind} in {shown!r}. Give each its own limit."
            )
    return Limit(gate, value, scope.get("check"), scope.get("class"), scope.get("target"))
