"""index.html: one file that needs no network, built from the templates in assets/."""

from base64 import b64encode
from collections import defaultdict
from functools import cache
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from auditor.reports import classes, fault_lines, faults, plots, wording
from auditor.reports.characters import plain
from auditor.reports.diff import Node, control_marked_up, folded, marked_up
from auditor.reports.faults import Group
from auditor.reports.reading import FORMAT
from auditor.reports.record import Finding, Report, Target, Trigger, Verdicts
from auditor.reports.repairs import best_repair
from auditor.reports.robustness import contrasts
from auditor.reports.suggested_gates import suggested_gates

if TYPE_CHECKING:
    from jinja2 import Template

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = ("dom.js", "review.js", "card.js", "search.js", "marking.js", "findings.js", "main.js")
"""Joined in this order into one script."""
COLOURS = 8
"""How many `series-N` classes style.css has."""


class Worst(NamedTuple):
    """An entry in a list of worst faults."""

    fault: Trigger | Group
    key: str
    """Marks its findings in the page's data."""
    view: str
    target: Target


class View(NamedTuple):
    """A tab of the page: one target, or all of them."""

    id: str
    title: str
    causes: list[Group]
    worst: list[Worst]
    target: Target | None = None


def html_page(report: Report) -> str:
    style = (ASSETS / "style.css").read_text("utf-8")
    script = "\n".join((ASSETS / name).read_text("utf-8") for name in SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    views = _views(report)
    own_views = [view for view in views if view.target]
    checks = dict.fromkeys(name for target in report.targets for name in target.checks)
    data = {
        "format": FORMAT,
        "audit": _name(report.started, report.command),
        "dataset": _name(report.dataset.name),
        "verdicts": _verdicts(report),
        "targets": [plain(target.name) for target in report.targets],
        "findings": [
            row
            for index, (target, view) in enumerate(zip(report.targets, own_views, strict=True))
            for row in _rows(index, target, view.worst)
        ]
        + [_row(finding, None, "dismissed") for finding in report.dismissed],
    }
    return _template().render(
        report=report,
        views=views,
        series={name: f"series-{index % COLOURS}" for index, name in enumerate(checks)},
        data=data,
        style=style,
        script=script,
        policy=policy,
    )


def _name(*parts: str) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:16]


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


@cache
def _template() -> "Template":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Escaping stops markup, but not a bidi override. Markup, a subclass, passes.
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.globals |= {"say": wording, "faults": faults, "plots": plots, "classes": classes}
    environment.globals |= {"effect": fault_lines.effect, "heading": fault_lines.heading}
    environment.globals |= {
        each.__name__: each for each in (best_repair, contrasts, suggested_gates)
    }
    environment.filters |= {
        "percent": wording.percent,
        "between": wording.between,
        "thousands": "{:,}".format,
        "marked_up": marked_up,
        "context_nodes": _context_nodes,
    }
    environment.tests["trigger"] = lambda fault: isinstance(fault, Trigger)
    return environment.get_template("page.html.j2")


def _views(report: Report) -> list[View]:
    views = []
    for index, target in enumerate(report.targets):
        view = f"target-{index}"
        worst = [
            Worst(fault, f"{view}-fault-{rank}", view, target)
            for rank, fault in enumerate(faults.worst_faults(report, target))
        ]
        views.append(View(view, target.name, faults.by_cause(target.findings), worst, target))
    if len(views) == 1:
        return views
    found = [each for target in report.targets for each in target.findings]
    return [View("all", "All targets", faults.by_cause(found), _worst_of_all(views)), *views]


def _worst_of_all(views: list[View]) -> list[Worst]:
    """The targets take turns, and a fault that several share is shown once."""
    distinct: dict[str, Worst] = {}
    for rank in zip_longest(*(view.worst for view in views)):
        for entry in filter(None, rank):
            fault = entry.fault
            distinct.setdefault(fault.text if isinstance(fault, Trigger) else fault.title, entry)
    return list(distinct.values())[: faults.WORST]


def _verdicts(report: Report) -> Verdicts:
    confirmed = (each for target in report.targets for each in target.findings if each.verdict)
    return {**{finding.id: True for finding in confirmed}, **report.verdicts}


def _context_nodes(finding: Finding) -> list[Node | str] | None:
    return None if finding.context is None else folded(finding.context, head=True, tail=True)


def _rows(index: int, target: Target, worst: list[Worst]) -> list[dict[str, object]]:
    """The target's findings as the page's script needs them."""
    shows = defaultdict(list)
    for entry in worst:
        for finding_id in entry.fault.ids if isinstance(entry.fault, Group) else []:
            shows[finding_id].append(entry.key)
    since = {
        (compared.check, example): state
        for compared in target.comparisons
        for state, examples in (("new", compared.new), ("still there", compared.still_there))
        for example in examples
    }
    current = [
        _row(finding, index, "found")
        | {"faults": shows[finding.id], "baseline": since.get((finding.check, finding.example))}
        for finding in target.findings
    ]
    return current + [
        _row(finding, index, "fixed" if finding.example in compared.fixed else "misclassified")
        for compared in target.comparisons
        for finding in compared.former_findings
    ]


def _row(finding: Finding, target: int | None, group: str) -> dict[str, object]:
    """`group` is a value of the list's "Show" menu. Without a target, it is in every tab."""
    return {
        "id": finding.id,
        "target": target,
        "group": group,
        "check": plain(finding.check),
        "label": plain(finding.label),
        "newLabel": plain(finding.new_label),
        "kinds": sorted({plain(change.kind) for change in finding.changes}),
        "causes": list(map(plain, faults.causes_of(finding))),
        "faults": [],
        "diff": marked_up(finding),
        "control": control_marked_up(finding),
        "context": _context_nodes(finding),
        "minimal": finding.minimal,
        "queries": finding.queries,
        "confidence": round(finding.confidence, 4),
        "similarity": finding.similarity and round(finding.similarity, 4),
        "changed": round(finding.changed, 4),
    }
