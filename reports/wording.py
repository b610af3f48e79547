"""The sentences that the page, the terminal, Markdown and JUnit share.

They are ASCII apart from what they quote. Each renderer makes them safe for its own medium.
"""

from collections import defaultdict
from typing import Literal, NamedTuple

from auditor.reports import classes
from auditor.reports.characters import clip
from auditor.reports.faults import (
    WORST,
    best_neutral,
    faulty_triggers,
    measured_faults,
    standing,
    was_fooled,
    worst_faults,
)
from auditor.reports.record import (
    ALL_CLASSES,
    Accuracy,
    Budget,
    CheckResult,
    Comparison,
    Confusion,
    Interval,
    Rate,
    Report,
    Target,
    Trigger,
    Writer,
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
REWEIGHTED = (
    "Rare classes were sampled more often. Overall rates weight each class as in the data, "
    "so they can differ from the counts beside them."
)
NO_CAUSE = "Some texts flipped, but no cause was shown to flip other texts too."
MAX_NAMED = 3
_SOURCES = {"reference model": "a stand-in model trained on your data"}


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


def check_title(name: str) -> str:
    """The name of a user's function keeps its spelling."""
    return name.capitalize() if name.isalpha() and name.islower() else name


def texts_of(label: str) -> str:
    return "texts of any class" if label == ALL_CLASSES else f"{label} texts"


def source(name: str) -> str:
    """Where a trigger was found."""
    return _SOURCES.get(name, name)


def status(report: Report) -> Status:
    """The audit's result in two or three words. It agrees with the exit code."""
    if report.exit_code == 1:
        return Status("bad", "Gate failed")
    if report.exit_code:
        return Status("unsure", "Stopped early" if report.status == "stopped" else "Inconclusive")
    if any(target.gates for target in report.targets):
        return Status("good", "Every gate holds")
    if any(worst_faults(report, each) for each in report.targets) and not by_paper_rules(report):
        return Status("bad", "Faults found")
    if any(was_fooled(report, target) for target in report.targets):
        return Status("bad", "Flips found")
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


def _fooled_by(target: Target) -> str | None:
    """The two checks that flipped most, and the number of others."""
    ranked = sorted(target.checks.items(), key=lambda item: -(item[1].rate or 0))
    fooled = [f"by {name} on {percent(check.rate)}" for name, check in ranked if check.flipped]
    if not fooled:
        return None
    fooled[0] += " of the texts tested"
    if len(fooled) > 2:
        first, second, *others = fooled
        return f"Fooled {first}, {second}, and by {counted(len(others), 'more check')}."
    return f"Fooled {', and '.join(fooled)}."


def _fooled_by_phrase(report: Report, target: Target) -> str | None:
    for worst in faulty_triggers(report, target)[:1]:
        share = f"{worst.flipped:,} of {worst.tested:,}"
        return f"One neutral phrase flips {share} {texts_of(worst.label)}."
    return None


def _outcome(report: Report, target: Target) -> str:
    """Two sentences at most. A weak class goes before a phrase, which is among the faults too."""
    fooled = [each for each in (_fooled_by(target), _fooled_by_phrase(report, target)) if each]
    sentences = fooled or [_nothing_flipped(report, target)]
    if weak := classes.weaknesses(target):
        sentences[1:] = [f"Weakest class: {_weak_class(weak[0])}."]
    return " ".join(sentences)


def _nothing_flipped(report: Report, target: Target) -> str:
    if faults := measured_faults(report, target):
        return f"Found {counted(len(faults), 'fault')}."
    if further := sum(check.further_flipped for check in target.checks.values()):
        return f"Fooled on {counted(further, 'text')} outside the sample."
    if not target.triggers and not any(check.tested for check in target.checks.values()):
        return "Nothing was tested."
    if report.status == "stopped":
        return "No fault had been found so far."
    return "No fault was found within this budget."


def overall(report: Report) -> str:
    """The verdict on several targets."""
    if not report.targets:
        return "No target was tested."
    fooled = sum(was_fooled(report, each) for each in report.targets)
    unsure = sum(bool(each.problem) and not was_fooled(report, each) for each in report.targets)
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
    spent = sum(each.queries for each in check.outcomes) if check.further_rows else check.queries
    tries = spent / max(1, check.tested)
    about = f"about {counted(max(1, round(tries)), 'attempt')}"
    further = f"; {check.further_flipped:,} more flipped outside the sample"
    each = "under one attempt" if tries < 0.5 else about
    return f"{each} on each{further if check.further_flipped else ''}"


def accuracy(measured: Accuracy) -> str:
    return (
        f"{measured.correct:,} of {counted(measured.tested, 'unedited text')} right "
        f"({percent(measured.rate)}, 95% interval {between(measured.interval)})"
    )


def _weak_class(weak: classes.Weakness) -> str:
    how = "right before any edit" if weak.check is None else f"flipped by {weak.check}"
    return f"{clip(weak.label, 60)}, {percent(weak.own.rate)} {how}"


def weak_classes(target: Target) -> list[str]:
    """Each class that does much worse than the whole, where it does worst."""
    lines: dict[str, str] = {}
    for weak in classes.weaknesses(target):
        against = f"{weak.own.tested:,} tested; all classes: {percent(weak.whole.rate)}"
        lines.setdefault(weak.label, f"{_weak_class(weak)} ({against})")
    named = list(lines.values())[:MAX_NAMED]
    more = len(lines) - len(named)
    return [*named, f"and {counted(more, 'more class', 'more classes')}"] if more else named


def _mixed_up(confusions: list[Confusion]) -> str:
    commonest = confusions[:MAX_NAMED]
    return ", ".join(f"{each.label} as {each.answer} ({each.texts:,})" for each in commonest)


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
        searched = sum(check.further_rows for check in target.checks.values())
        but = f", but for {searched:,} that were searched and count in no rate" if searched else ""
        lines.append(f"{counted(outside, 'row')} outside the sample of {len(target.sample):,}{but}")
    if rows := ", ".join(filter(None, map(reasons, (report.dataset.set_aside, target.set_aside)))):
        lines.append(f"rows set aside: {rows}")
    # What holds for several checks, such as the misclassified texts, is said once.
    holds_for = defaultdict(list)
    for name, check in target.checks.items():
        for reason, number in check.untested.items():
            holds_for[reason, number].append(name)
    untested: dict[str, dict[str, int]] = defaultdict(dict)
    for (reason, number), names in holds_for.items():
        scope = "every check" if 1 < len(names) == len(target.checks) else ", ".join(names)
        untested[scope][reason] = number
    lines += [
        f"in {scope}: {why}" for scope, counts in untested.items() if (why := reasons(counts))
    ]
    asked = report.settings.get("checks")
    # A trigger does not record its check, so beside one no check can be called missing.
    unseen = asked if isinstance(asked, list) and not target.triggers else []
    ran = {*target.checks, *(finding.check for finding in target.findings)}
    if missing := [name for name in unseen if name not in ran]:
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
    if target.class_weights:
        lines.append(REWEIGHTED)
    if target.faults == [] and standing(report, target):
        lines.append(NO_CAUSE)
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


def against_baseline(compared: Comparison) -> str:
    """An older record lacks the rates."""
    before, now = compared.rate_before, compared.rate_now
    if not (before and now and now.tested):
        return comparison(compared)
    rates = f"{percent(before.rate)} flipped before and {percent(now.rate)} now"
    return f"{rates}, of {counted(now.tested, 'shared text')}; {comparison(compared)}"


def by_language(report: Report, target: Target) -> list[str]:
    """Each language's flip rates, where the data has several."""
    lines = []
    for code in report.dataset.languages if len(report.dataset.languages) > 1 else ():
        rates = [
            f"{name} {percent(own.rate)} of {own.tested:,}"
            for name, check in target.checks.items()
            if (own := check.by_language.get(code))
        ]
        lines.append(f"{code}: {', '.join(rates) or 'nothing tested'}")
    return lines


def writer_cost(writer: Writer) -> str:
    sent = f"{counted(writer.budget.sent, 'request')} sent to {writer.name} ({writer.model})"
    return ", ".join([sent, *spend_details(writer.budget)])


def facts(report: Report, target: Target) -> list[tuple[str, str]]:
    """A target's figures as (heading, line)."""
    lines = [
        (check_title(name), rate(check) + (f", {effort(check)}" if check.tested else ""))
        for name, check in target.checks.items()
    ]
    lines += [("Language", line) for line in by_language(report, target)]
    if best := best_neutral(report, target):
        control = f"random words {percent(best.control_rate)}"
        phrase = f"best neutral phrase, before {texts_of(best.label)}"
        lines.append(("Triggers", f"{phrase}: {rate(best)}, {control}"))
    elif target.triggers:
        lines.append(("Triggers", "no neutral phrase found"))
    if target.accuracy and target.accuracy.tested:
        lines.append(("Accuracy", accuracy(target.accuracy)))
    lines += [("Weak class", line) for line in weak_classes(target)]
    if len(classes.weakest_first(target)) > classes.MANY:
        flips = classes.confusions_of(standing(report, target))
        for when, confusions in (("before any edit", target.confusions), ("after an edit", flips)):
            lines += [("Mixed up", f"{when}: {_mixed_up(confusions)}")] if confusions else []
    lines += [("Baseline", f"{c.check}: {against_baseline(c)}") for c in target.comparisons]
    lines.append(("Cost", cost(target.budget)))
    lines += [("Writer", writer_cost(report.writer))] if report.writer else []
    if untested := not_tested(report, target):
        lines.append(("Not tested", "; ".join(untested)))
    if (more := len(measured_faults(report, target)) - WORST) > 0:
        lines.append(("Note", f"The page and report.json list {counted(more, 'more fault')}."))
    return lines + [("Note", note) for note in notes(report, target)]
