"""Reading a baseline, and taking over its method."""

import re
from pathlib import Path

from auditor.audits.comparison import GATE
from auditor.audits.settings import Settings
from auditor.checks import PYTHON
from auditor.errors import InputError
from auditor.reports import read_report
from auditor.reports.folder import earlier_reports
from auditor.reports.record import Report, Target
from auditor.validation import flag, validated

_METHOD = (
    "per_example",
    "checks",
    "search",
    "rules",
    "labels_only",
    "seed",
    "protect",
    "class_",
    "language",
)


def read_baseline(path: Path) -> Report:
    """The report at `path`, unless it is a run that did not pass against its own baseline.

    Such a run has then taken the place of its baseline, which is read from where it was kept.
    """
    report = read_report(path)
    if _sound(report):
        return report
    if _compared(report) and (sound := next(filter(_sound, earlier_reports(path)), None)):
        return sound
    raise InputError(
        f"{path} cannot be a baseline: that audit stopped, was inconclusive or failed against "
        "its own baseline. Pass the report of the last good audit."
    )


def _compared(report: Report) -> bool:
    return any(gate.name.startswith(GATE) for target in report.targets for gate in target.gates)


def _sound(report: Report) -> bool:
    if _compared(report):
        return report.exit_code == 0
    return report.status == "complete" and not any(target.problem for target in report.targets)


def adopt_method(settings: Settings, baseline: Report) -> Settings:
    """Take the baseline's method, and refuse a flag that departs from it."""
    ours, theirs = settings.method(), baseline.settings
    for name in (*_METHOD, "synonyms"):
        given = name in settings.model_fields_set or name == "synonyms"
        if given and ours[name] != theirs.get(name):
            raise InputError(
                f"{flag(name)} is {ours[name]} here and {theirs.get(name)} in the baseline. "
                "Use the baseline's, so that the two can be compared."
            )
    names = [name for name in (*_METHOD, "budget", "examples") if theirs.get(name) is not None]
    unset = {name: theirs[name] for name in names if name not in settings.model_fields_set}
    listed = unset.get("checks")
    checks = listed if isinstance(listed, list) else str(listed).replace(" ", "").split(",")
    for check in (part.strip() for names in checks for part in names.split(",")):
        if check.startswith(PYTHON) and not in_working_folder(check):
            raise InputError(
                f"The baseline ran the check {check}, whose code is not in the working folder. "
                f"To run it again, name all its checks: --checks {','.join(checks)}"
            )
    adopted = validated(Settings, unset, lambda name: f"The baseline's {name}")
    return settings.model_copy(update={name: getattr(adopted, name) for name in unset})


def in_working_folder(check: str) -> bool:
    """A report is data, so it may make the audit call the project's own code and no other."""
    module, _, attribute = check.removeprefix(PYTHON).rpartition(":")
    file = Path(module if module.endswith(".py") else f"{module.replace('.', '/')}.py").resolve()
    if not (file.is_file() and file.is_relative_to(Path.cwd().resolve())):
        return False
    defined = rf"(?m)^(?:(?:def|class) {re.escape(attribute)}\b|{re.escape(attribute)} *=)"
    return bool(re.search(defined, file.read_text(errors="replace")))


def baseline_of(baseline: Report, name: str, targets: int) -> Target:
    """The target of that name. A single target is compared with a single one of any name."""
    for target in baseline.targets:
        if target.name == name or targets == len(baseline.targets) == 1:
            return target
    names = ", ".join(target.name for target in baseline.targets)
    raise InputError(f"The baseline has no target {name}. It has {names}.")
