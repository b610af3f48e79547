"""Reads and checks all that the user gave an audit. Nothing is sent."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import AsyncExitStack, closing

from auditor.audits.baseline import adopt_method, baseline_of, read_baseline
from auditor.audits.brief import Brief
from auditor.audits.check_set import CheckSet
from auditor.audits.config import Config, read_config, with_gates
from auditor.audits.limits import read_limits
from auditor.audits.rewordings import settle_rows, writing_for
from auditor.audits.settings import Settings
from auditor.audits.spaces import Spaces
from auditor.audits.target import ConnectedTarget, Spec, open_target
from auditor.data import Source, load_dataset
from auditor.errors import InputError
from auditor.inference.loading import on_device
from auditor.languages.detection import Languages
from auditor.reports import read_report, verdicts_for
from auditor.reports.reading import report_file
from auditor.reports.reviews import dismissed_findings


class Inputs:
    def __init__(
        self,
        specs: Sequence[Spec],
        source: Source,
        settings: Settings,
        stack: AsyncExitStack,
        ahead: Executor,
    ) -> None:
        """Raises InputError. `stack` closes what is opened, and `ahead` makes edits in advance."""
        if not specs:
            raise InputError("Name at least one target: --target hf:NAME, for example.")
        self.specs, self.source, self._config = specs, source, read_config(settings.config)
        settings = with_gates(settings, self._config)
        self._baseline = read_baseline(settings.baseline) if settings.baseline else None
        settings = adopt_method(settings, self._baseline) if self._baseline else settings
        self.settings = settings = settings.with_default_checks()
        self.checks = CheckSet(settings, self._config.checks)
        stack.enter_context(on_device(settings.device))
        read_limits(settings, self.checks, specs)  # Before a large data set is read.
        self.notes: list[str] = []
        self.verdicts = self._read_verdicts()
        self.earlier = [t for path in settings.triggers_from for t in read_report(path).targets]
        """The targets of other reports, whose triggers are tried too."""

        self.dataset = load_dataset(
            source,
            text_column=settings.text_column,
            label_column=settings.label_column,
            context_column=settings.context_column,
            label=settings.label or _shared_label(specs, self._config),
        )
        self.notes[:0] = self.dataset.notes
        examples = (example.id for example in self.dataset.examples)
        self.dismissed = dismissed_findings(self.verdicts, settings.out, self._baseline, examples)
        self.labels = tuple(sorted(filter(None, {e.label for e in self.dataset.examples})))
        self._fit_checks_to_data()
        self.languages = tuple(each.code for each in self.checks.languages.all)
        self.limits = read_limits(self.settings, self.checks, specs)
        self.writing = writing_for(self.settings, self.checks, self._config)

        cluster = None
        if settings.ray:
            from auditor.audits.cluster import Cluster

            cluster = stack.enter_context(closing(Cluster(settings.ray)))
        self.spaces = Spaces(self.checks, ahead, cluster)
        self.briefs: list[Brief] = []
        for spec in specs:
            target = open_target(
                spec, self.settings, self._config, self.labels, cluster, self.languages
            )
            stack.push_async_callback(target.close)
            self.briefs.append(self._brief(target))
        for limit in self.limits:
            limit.check_scope(self.briefs, self.labels)
        if self.writing:
            settle_rows(self.writing, self.briefs)

    def _read_verdicts(self) -> dict[str, bool | None]:
        """The baseline's, unless a later review says otherwise."""
        settings, inherited = self.settings, self._baseline.verdicts if self._baseline else {}
        if settings.baseline:
            inherited = inherited | verdicts_for(None, report_file(settings.baseline).parent)
        return inherited | verdicts_for(settings.verdicts, settings.out, self.notes.append)

    def _fit_checks_to_data(self) -> None:
        rows, tables = self.dataset.examples, self._config.checks
        languages = Languages([row.text for row in rows], self.settings.language)
        pairs = any(row.context is not None for row in rows)
        if pairs or languages.all != self.checks.languages.all:
            checks = CheckSet(self.settings, tables, languages)
            self.notes += [
                f"The check {name} is not available in {', '.join(codes)}."
                for name, codes in checks.lacking.items()
            ]
            self.settings = _fitted(self.settings, checks, pairs=pairs)
            self.checks = CheckSet(self.settings, tables, languages)

    def _brief(self, target: ConnectedTarget) -> Brief:
        name, targets = target.facts.name, len(self.specs)
        if any(brief.facts.name == name for brief in self.briefs):
            raise InputError(f"Two targets are named {name}. Name them in audit.toml.")
        return Brief(
            target,
            self.dataset,
            self.settings,
            self.checks,
            transfers=targets > 1 or bool(self.earlier),
            baseline=baseline_of(self._baseline, name, targets) if self._baseline else None,
            writing=self.writing,
        )


def _shared_label(specs: Sequence[Spec], config: Config) -> str | None:
    """The `label` in audit.toml, if every target that is given by name has the same."""
    tables = [config.targets.get(spec, {}) for spec in specs if isinstance(spec, str)]
    label, *others = [table.get("label") for table in tables] or [None]
    return label if isinstance(label, str) and all(other == label for other in others) else None


def _fitted(settings: Settings, checks: CheckSet, *, pairs: bool) -> Settings:
    """Without the default checks that could test no row of the data."""
    unfit = checks.unfit_for_pairs if pairs else []
    if "checks" not in settings.model_fields_set:
        languages = len(checks.languages.all)
        unfit = unfit + [name for name, codes in checks.lacking.items() if len(codes) == languages]
        kept = tuple(name for name in settings.checks if name not in unfit)
        return settings.model_copy(update={"checks": kept})
    if unfit:
        raise InputError(
            f"The data holds pairs of texts, whose label {' and '.join(unfit)} could change. "
            "Leave that out of --checks."
        )
    return settings
