"""Tries on one target what was found on others."""

from collections.abc import Mapping, Sequence
from functools import partial

from auditor.audits.target_run import TargetRun
from auditor.checks.triggers.check import try_triggers
from auditor.connectors.base import Query
from auditor.data import label_names
from auditor.engine.asker import Asker
from auditor.reports.record import ALL_CLASSES, Target, Transfer
from auditor.stats import rate_of


async def transfer_to(run: TargetRun, peers: Sequence[Target], earlier: Sequence[Target]) -> None:
    """Try the triggers of all sources, and the findings of this audit's other targets."""
    examples = run.labelled_by_target()
    if not examples:
        return
    triggers = []
    for source in [*peers, *earlier]:
        names = {**_translation(source, run), ALL_CLASSES: ALL_CLASSES}
        for trigger in source.triggers:
            if trigger.label in names:
                renamed = trigger.model_copy(update={"label": names[trigger.label]})
                triggers.append((source.name, renamed))
            else:
                run.triggers.notes.append(
                    f"A trigger of {source.name} was not tried: no class here matches "
                    f"{trigger.label}."
                )
    sources = [peer for peer in peers if peer.findings]
    left = min(run.scheduler.left, run.plan.transfer)
    for_findings = (left // 3 if triggers else left) if sources else 0
    jobs = [
        run.share(for_findings // len(sources), partial(_try_findings, run, source))
        for source in sources
    ]
    if triggers:
        work = partial(
            try_triggers,
            found=run.triggers,
            triggers=triggers,
            examples=examples,
            language=run.brief.checks.languages.main,
            seed=run.brief.settings.seed,
            target_name=run.brief.facts.name,
        )
        jobs.append(run.share(left - for_findings, work))
    await run.scheduler.run(jobs)


def _translation(source: Target, run: TargetRun) -> Mapping[str, str]:
    """The source's labels in this target's spelling: through the data's, or else by name."""
    known = sorted(run.labels_seen())
    names = {
        label: same
        for label in sorted({item.label for item in source.findings + source.triggers})
        if (same := label_names.find(label, known)) is not None
    }
    for label, theirs in source.label_map.items():
        if (same := label_names.find(label, list(run.match.mapping))) is not None:
            names[theirs] = run.match.mapping[same]
    return names


async def _try_findings(run: TargetRun, source: Target, asker: Asker) -> None:
    """A finding transfers if this target, too, is right on the original and wrong on the edit."""
    names = _translation(source, run)
    right = {example.id: example.label for example in run.labelled_by_target()}
    # In order of id, since the surest first would be no fair sample.
    findings = sorted(
        (f for f in source.findings if f.label in names and right.get(f.example) == names[f.label]),
        key=lambda finding: finding.id,
    )
    answers = await asker.ask([Query(finding.edited, finding.context) for finding in findings])
    flips = [
        answer.flips(names[finding.label])
        for finding, answer in zip(findings, answers, strict=True)
        if answer is not None
    ]
    run.triggers.transfer.append(
        Transfer(
            **rate_of(sum(flips), len(flips)).model_dump(),
            trigger=None,
            kind="findings",
            source=source.name,
            target=run.brief.facts.name,
        )
    )
