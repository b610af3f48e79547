"""From what the user wrote, a spec and its table in audit.toml, to a connector."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from pkgutil import resolve_name

from auditor.connectors.base import Connector, Options, SetupError
from auditor.connectors.redaction import redact

ENTRY_POINT_GROUP = "auditor.connectors"

_BUILT_IN = {
    "aliyun": "auditor.connectors.aliyun:AliyunConnector",
    "allennlp": "auditor.connectors.allen:AllenWorker",
    "fasttext": "auditor.connectors.fast_text:FastTextConnector",
    "google": "auditor.connectors.google_cloud:GoogleConnector",
    "hf": "auditor.connectors.hf:HfConnector",
    "http": "auditor.connectors.presets:from_url",
    "python": "auditor.connectors.function:from_spec",
    "sklearn": "auditor.connectors.scikit:from_file",
}


def connect(spec: str, options: Options | None = None) -> Connector:
    """Make the connector for a target. No query is sent and no credential is looked up.

    `options.config` may say what `spec` stands for, by `target` or `url`. Raises SetupError.
    """
    # pydantic is too slow an import for `audit --help`.
    from auditor.connectors.settings import CommonSettings, read_settings

    options = options or Options()
    config = dict(options.config)
    table = {key: config.pop(key) for key in CommonSettings.model_fields if key in config}
    try:
        common = read_settings(CommonSettings, table)
        meant = common.meant(spec)
        kind, argument = ("http", meant) if common.url is not None else _split(meant)
        batch_size = options.batch_size or common.batch_size
        reads_rows = _reads_rows(kind, config)
        if reads_rows and common.labels:
            config["labels"] = common.labels
        one_label = reads_rows and "label" in config
        labels = options.data_labels if one_label else common.labels or options.data_labels
        options = replace(options, batch_size=batch_size, data_labels=labels, config=config)
        connector = _make(kind, argument, options)
        connector.facts = common.applied_to(connector.facts, batch_size, one_label=one_label)
    except SetupError as error:
        raise SetupError(f"Target {redact(spec)}: {error}") from None
    if meant != spec:
        facts = connector.facts
        details = {"target": facts.name, **facts.details}
        connector.facts = replace(facts, name=redact(spec), details=details)
    return connector


def takes_label(spec: str, table: Mapping[str, object]) -> bool:
    """Whether the target has the setting `label`."""
    meant = str(table.get("target") or spec)
    kind = "http" if "url" in table else _split(meant)[0]
    return kind == "hf" or meant == "google:moderate" or _reads_rows(kind, table)


def _split(spec: str) -> tuple[str, str]:
    kind, _, argument = spec.partition(":")
    return ("http", spec) if _is_url(spec) else (kind, argument)


def _reads_rows(kind: str, table: Mapping[str, object]) -> bool:
    """Whether its settings are ReplySettings, with which `labels` names the places in a row."""
    if kind == "http":
        return table.get("preset") != "chat"
    return kind in ("allennlp", "fasttext", "python", "sklearn")


def _make(kind: str, argument: str, options: Options) -> Connector:
    """Call a kind's factory with what follows the first colon of the spec."""
    if kind == "allennlp" and _is_url(argument):
        factory = "auditor.connectors.allen_server:AllenServer"
    else:
        factory = _BUILT_IN.get(kind) or _installed(kind)
    try:
        connector: Connector = resolve_name(factory)(argument, options)
    except ImportError as error:
        if kind in ("aliyun", "fasttext", "google", "sklearn"):
            fix = f"In text-auditor's folder, run: pip install '.[{kind}]'"
        else:
            fix = "Install what it needs."
        reason = " ".join(str(error).split())
        raise SetupError(f"the {kind} connector cannot be imported ({reason}). {fix}") from None
    return connector


def _installed(kind: str) -> str:
    """The factory that another package declares for this kind."""
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINT_GROUP)
    if kind in points.names:
        return f"{points[kind].module}:{points[kind].attr}"
    near = get_close_matches(kind.lower(), [*_BUILT_IN, *sorted(points.names)], n=1)
    raise SetupError(
        "no such target. "
        + (f"Did you mean {near[0]}? " if near else "")
        + "Use google, aliyun, hf:NAME, fasttext:FILE, allennlp:ARCHIVE, "
        "sklearn:FILE, python:MODULE:FUNCTION, a URL with http:// or https://, or a table in "
        'audit.toml that has a "target" or "url".'
    )


def _is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))
