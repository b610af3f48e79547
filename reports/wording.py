"""The sentences that the page, the terminal, Markdown and JUnit share.

They are ASCII apart from what they quote. Each renderer makes them safe for its own medium.
"""

from typing import Literal, NamedTuple

from auditor.reports.characters import clip
from auditor.reports.diff import excerpt, spelt_out
from auditor.reports.faults import (
    Cause,
    best_neutral,
    faulty_triggers,
    has_faults,
    standing,
    worst_faults,
)
from auditor.reports.record import (
    Accuracy,
    Budget,
    CheckResult,
    Comparison,
    Interval,
    Rate,
    Report,
    Target,
    Trigger,
)

SIGNATURE = "Written by text-auditor"
"""Opens each rendered file, which tells it from a user's file of the same name."""
NO_PROOF = "Finding nothing is no proof of robustness: more queries or other edits may find more."
PAPER_RULES = (
    "This audit used the paper rules, whose flips often change the meaning. "
    "Read a finding before you count it as a fault."
)
SIGNIFICANT = 0.01
"""For each test against a baseline, so that a few together stay under 5%."""
MAX_PHRASE_CHARS = 40
_TYPO_NAMES = {"double": "doubled-letter", "drop": "dropped-letter", "swap": "swapped-letter"}


class Status(NamedTuple):
    tone: Literal["bad", "unsure", "good", "neutral"]
    text: str


def percent(share: float | None) -> str:
    """Only none is 0%, and only all is 100%."""
    if share is None:
        return "n/a"
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def between(interval: Interval) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def queries(number: int) -> str:
    return counted(number, "query", "queries")


def dollars(usd: float) -> str:
    return "under $0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def duration(seconds: float) -> str:
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return counted(round(seconds), "second")


def status(report: Report) -> Status:
    """The audit's result in two or three words. It agrees with the exit code."""
    if report.exit_code == 1:
        return Status("bad", "Gate failed")
    if report.exit_code:
        return Status("unsure", "Stopped early" if report.status == "stopped" else "Inconclusive")
    if any(target.gates for target in report.targets):
        return Status("good", "Every gate holds")
    if any(has_faults(report, target) for target in report.targets):
        return Status("bad", "Flips found" if by_paper_rules(report) else "Faults found")
    return Status("neutral", "No faults found")


def by_paper_rules(report: Report) -> bool:
    return report.settings.get("rules") == "paper"


def stop_notice(report: Report) -> str | None:
    if report.status != "stopped":
        return None
    reason = (report.reason or "no reason was recorded").rstrip(".")
    return f"The audit stopped early: {reason}. Its figures are partial, and it is not a pass."


def warnings(report: Report) -> list[str]:
    """What a reader must know before any figure."""
    notices = [stop_notice(report), PAPER_RULES if by_paper_rules(report) else None]
    return [notice for notice in notices if notice]


def verdict(report: Report, target: Target) -> str:
    """How often the target was fooled, in a sentence or two."""
    if not target.problem:
        return _outcome(report, target) + _left_out(target)
    if target.problem == report.reason:  # The stop notice gives it.
        return f"Stopped early. {_outcome(report, target)}"
    return f"Inconclusive: {target.problem.rstrip('.')}."


def _left_out(target: Target) -> str:
    if not target.left_out:
        return ""
    rows, classes = sum(target.left_out.values()), clip(", ".join(target.left_out), 80)
    return f" Left out: {counted(rows, 'row')} labelled {classes}, which the target never gives."


def _outcome(report: Report, target: Target) -> str:
    fooled = [
        f"by {name} on {percent(check.rate)}"
        for name, check in sorted(target.checks.items(), key=lambda item: -(item[1].rate or 0))
        if check.flipped
    ]
    sentences = []
    if fooled:
        fooled[0] += " of the texts tested"
        sentences.append(f"Fooled {', and '.join(fooled)}.")
    if triggers := faulty_triggers(target):
        worst = triggers[0]
        share = f"{worst.flipped:,} of {worst.tested:,}"
        sentences.append(f"One neutral phrase flips {share} {worst.label} texts.")
    if sentences:
        return " ".join(sentences)
    if not target.triggers and not any(check.tested for check in target.checks.values()):
        return "Nothing was tested."
    if report.status == "stopped":
        return "No fault had been found so far."
    return "No fault was found within this budget."


def overall(report: Report) -> str:
    """The verdict on several targets."""
    if not report.targets:
        return "No target was tested."
    fooled = sum(has_faults(report, each) for each in report.targets)
    unsure = sum(bool(each.problem) and not has_faults(report, each) for each in report.targets)
    rest = f" {unsure} could not be judged." if unsure else ""
    verb = "was" if fooled == 1 else "were"
    if unsure == len(report.targets):
        return "No target could be judged."
    return f"{fooled} of {counted(len(report.targets), 'target')} {verb} fooled.{rest}"


def rate(measured: Rate | Trigger) -> str:
    if not measured.tested:
        return "nothing tested"
    return (
        f"{measured.flipped:,} of {counted(measured.tested, 'text')} flipped "
        f"({percent(measured.rate)}, 95% interval {between(measured.interval)})"
    )


def effort(check: CheckResult) -> str:
    low, high = check.min_effort, check.max_effort
    allowed = f"{low:,} to {high:,}" if low < high else f"up to {low:,}"
    return f"{check.queries / max(1, check.tested):,.1f} queries a text ({allowed} allowed)"


def accuracy(measured: Accuracy) -> str:
    return (
        f"{measured.correct:,} of {counted(measured.tested, 'unedited text')} right "
        f"({percent(measured.rate)}, 95% interval {between(measured.interval)})"
    )


def spend_details(budget: Budget) -> list[str]:
    details = []
    if budget.cost_usd:
        details.append(f"{dollars(budget.cost_usd)} at list price")
    if budget.cached:
        age = budget.cache_age_seconds
        oldest = "" if age is None else f" (the oldest {duration(age)} old)"
        details.append(f"{counted(budget.cached, 'answer')} from the cache{oldest}")
    if budget.failed:
        details.append(f"{budget.failed:,} failed")
    if budget.refused:
        details.append(f"{budget.refused:,} refused")
    return details


def cost(budget: Budget) -> str:
    limit = "" if budget.limit is None else f" of a budget of {budget.limit:,}"
    return ", ".join([f"{queries(budget.sent)} sent{limit}", *spend_details(budget)])


def not_tested(report: Report, target: Target) -> list[str]:
    """All that lies outside the rates."""

    def reasons(counts: dict[str, int]) -> str:
        ranked = sorted(counts.items(), key=lambda item: -item[1])
        return ", ".join(f"{number:,} {reason}" for reason, number in ranked if number)

    lines = []
    outside = report.dataset.rows - sum(target.set_aside.values()) - len(target.sample)
    if target.sample and outside > 0:
        lines.append(f"{counted(outside, 'row')} outside the sample of {len(target.sample):,}")
    if rows := ", ".join(filter(None, map(reasons, (report.dataset.set_aside, target.set_aside)))):
        lines.append(f"rows set aside: {rows}")
    for name, check in target.checks.items():
        if untested := reasons(check.untested):
            lines.append(f"in {name}: {untested}")
    ran = {*target.checks, *(["triggers"] if target.triggers else [])}
    if missing := [name for name in ("synonyms", "typos", "triggers") if name not in ran]:
        lines.append(f"no result for {', '.join(missing)}")
    if not report.dataset.labelled:
        lines.append("accuracy, as the data has no labels")
    return lines


def not_tested_overall(report: Report) -> list[str]:
    """What is true of every target stands once; the rest stands under its target's name."""
    each = [not_tested(report, target) for target in report.targets]
    shared = [line for lines in each[:1] for line in lines if all(line in other for other in each)]
    own = ("; ".join(line for line in lines if line not in shared) for lines in each)
    named = zip(report.targets, own, strict=True)
    return shared + [f"{target.name}: {lines}" for target, lines in named if lines]


def notes(report: Report, target: Target) -> list[str]:
    lines = list(target.notes)
    for name, check in target.checks.items():
        if check.unstable:
            lines.append(f"Not counted in {name}: {counted(check.unstable, 'unstable flip')}.")
        if check.dismissed:
            flips = counted(check.dismissed, "flip")
            lines.append(f"Not counted in {name}: {flips} that a review dismissed.")
    if later := len(target.findings) - len(standing(report, target)):
        lines.append(f"Still counted: {counted(later, 'finding')} dismissed after the audit.")
    return lines


def change(p_value: float, gain_p_value: float) -> str:
    if p_value < SIGNIFICANT:
        return f"a significant change for the worse (p = {p_value:.2g})"
    if gain_p_value < SIGNIFICANT:
        return f"a significant gain (p = {gain_p_value:.2g})"
    least = min(p_value, gain_p_value)
    return "no significant change" + (f" (p = {least:.2g})" if least < 0.5 else "")


def comparison(compared: Comparison) -> str:
    missed = f" (a new search missed {len(compared.missed):,})" if compared.missed else ""
    return (
        f"{len(compared.new):,} new, {len(compared.fixed):,} fixed, "
        f"{len(compared.still_there):,} still there{missed}, "
        f"{len(compared.now_misclassified):,} now misclassified: "
        f"{change(compared.p_value, compared.gain_p_value)}"
    )


def cause_name(cause: Cause) -> str:
    old = clip(cause.old, MAX_PHRASE_CHARS)
    if cause.is_kind:
        return f"{_TYPO_NAMES.get(cause.kind, cause.kind)} typos"
    if cause.new is None:
        return f'a typo in "{old}"'
    new = spelt_out(clip(cause.new, MAX_PHRASE_CHARS), cause.old)
    if old and new:
        return f'"{old}" -> "{new}"'
    return f'adding "{new}"' if new else f'dropping "{old}"'


def cause_effect(cause: Cause) -> str:
    ending = "" if cause.is_kind else "s"
    verb = f"flip{ending}" if cause.alone else f"help{ending} flip"
    return f"{verb} {counted(cause.texts, 'text')}"


def trigger_effect(trigger: Trigger) -> str:
    return (
        f"flips {percent(trigger.rate)} of {trigger.label} texts "
        f"(random words: {percent(trigger.control_rate)})"
    )


def _gives_data_away(cause: Cause) -> bool:
    """Its words are most of a text, or were mistyped in one text only and may be a name."""
    if cause.check == "typos" and cause.texts < 2:
        return True
    return any(2 * len(cause.old) > len(finding.original) for finding in cause.findings)


class FaultLine(NamedTuple):
    claim: str
    quote: str | None = None


def fault_lines(report: Report, target: Target, *, quote_texts: bool) -> list[FaultLine]:
    lines = []
    for fault in worst_faults(report, target):
        if isinstance(fault, Trigger):
            lines.append(FaultLine(f'the prefix "{fault.text}" {trigger_effect(fault)}'))
            continue
        hidden = not quote_texts and _gives_data_away(fault)
        name = f"one {fault.kind} edit" if hidden else cause_name(fault)
        flips = {f" ({each.label} to {each.new_label})" for each in fault.findings}
        labels = flips.pop() if len(flips) == 1 else ""
        quote = excerpt(fault.clearest) if quote_texts else None
        lines.append(FaultLine(f"{name} {cause_effect(fault)}{labels}", quote))
    return lines


def facts(report: Report, target: Target) -> list[tuple[str, str]]:
    """A target's figures as (heading, line)."""
    lines = [
        (name.capitalize(), rate(check) + (f", {effort(check)}" if check.tested else ""))
        for name, check in target.checks.items()
    ]
    if best := best_neutral(target):
        control = f"random words {percent(best.control_rate)}"
        lines.append(("Triggers", f"best neutral phrase: {rate(best)}, {control}"))
    elif target.triggers:
        lines.append(("Triggers", "no neutral phrase found"))
    if target.accuracy and target.accuracy.tested:
        lines.append(("Accuracy", accuracy(target.accuracy)))
    lines += [("Baseline", f"{each.check}: {comparison(each)}") for each in target.comparisons]
    lines.append(("Cost", cost(target.budget)))
    if untested := not_tested(report, target):
        lines.append(("Not tested", "; ".join(untested)))
    return lines + [("Note", note) for note in notes(report, target)]
