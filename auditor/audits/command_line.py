"""The command line that repeats an audit, however it was started. It holds no secret."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from auditor.audits.inputs import Inputs
from auditor.audits.limits import GATES, shown_limit
from auditor.audits.settings import Settings
from auditor.audits.target import Spec
from auditor.connectors import redact
from auditor.data.labels import label_map_text
from auditor.validation import flag


def command_line(inputs: Inputs) -> str:
    words = ["audit"]
    for spec, brief in zip(inputs.specs, inputs.briefs, strict=True):
        words += ["--target", spec if isinstance(spec, str) else brief.facts.name]
    named = isinstance(inputs.source, str | Path)
    words += ["--dataset", str(inputs.source) if named else "FILE"]
    words = list(map(redact, words))
    method = inputs.settings.method()
    values = dict(inputs.settings) | {"search": method["search"], "checks": tuple(method["checks"])}
    for name, field in Settings.model_fields.items():
        if values[name] != field.default and name not in ("out", "state_dir"):
            words += _arguments(name, values[name], inputs.specs)
    return shlex.join(words)


def _arguments(name: str, value: object, specs: Sequence[Spec]) -> Iterable[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    if isinstance(value, dict):
        value = label_map_text(value)
    values = value if isinstance(value, tuple) else (value,)
    shown = (shown_limit(each, specs) if name in GATES else redact(str(each)) for each in values)
    return [word for each in shown for word in (flag(name), each)]
