"""Where a target's queries go, however the user names it. Standing caps go by this."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from auditor.connectors.redaction import MASK, digest, is_credential, redact

_NAMES_MODEL = re.compile(r"(.*[-_])?(model|deployment)([-_]?(id|name))?", re.IGNORECASE)
_BEFORE_MODEL = re.compile(r"(model|deployment|endpoint)s?", re.IGNORECASE)
_DEFAULT_TASKS = {"google:": "google", "google:sentiment": "google", "aliyun:": "aliyun"}
_LOOPBACK = ("127.0.0.1", "::1", "0.0.0.0")


class Endpoint(NamedTuple):
    """Made of hashes, so that it can be stored."""

    place: str
    models: frozenset[str] = frozenset()
    """What chooses among the models at that place."""

    def overlaps(self, other: "Endpoint") -> bool:
        """One that names no model may reach any at its place."""
        nested = self.models <= other.models or other.models <= self.models
        return self.place == other.place and nested

    def __str__(self) -> str:
        return " ".join([self.place, *sorted(self.models)])

    @classmethod
    def read(cls, stored: str) -> Self:
        place, *models = stored.split(" ")
        return cls(place, frozenset(models))


def endpoint_of(spec: str, table: Mapping[str, object]) -> Endpoint:
    """For a spec, or the name of a table. It loads nothing, and takes even a wrong table."""
    meant = _filled(str(table.get("target") or table.get("url") or spec)).strip()
    models = _models_in(table.items())
    for key in ("headers", "body", "parameters"):
        value = table.get(key)
        with suppress(ValueError):
            value = json.loads(value) if isinstance(value, str) else value
        if isinstance(value, Mapping):
            models += _models_in(value.items())
    place = meant
    if "://" not in meant:
        place = _without_url(meant)
    else:
        with suppress(ValueError):
            place, in_url = _with_url(meant)
            models += in_url
    hashes = (digest(model)[:16] for model in models if model and model != MASK)
    return Endpoint(digest(place)[:16], frozenset(hashes))


def _filled(text: str) -> str:
    """Another table's variables need not be set."""
    return re.sub(
        r"\$\{(\w+)\}",
        lambda found: MASK if _is_key(found[1]) else os.environ.get(found[1], MASK).strip(),
        text,
    )


def _is_key(variable: str) -> bool:
    """A secret that holds the whole URL is more than a key."""
    return is_credential(variable) and "://" not in os.environ.get(variable, "")


def _models_in(pairs: Iterable[tuple[str, object]]) -> list[str]:
    return [_filled(str(value)) for key, value in pairs if _NAMES_MODEL.fullmatch(key)]


def _with_url(meant: str) -> tuple[str, list[str]]:
    url = urlsplit(meant.removeprefix("allennlp:"))
    host = "localhost" if url.hostname in _LOOPBACK else (url.hostname or "").rstrip(".")
    port = "" if url.port in (None, 80, 443) else url.port
    models = _models_in(parse_qsl(url.query))
    segments: list[str] = []
    previous = ""
    for segment in filter(None, map(unquote, url.path.split("/"))):
        if _BEFORE_MODEL.fullmatch(previous):
            models.append(segment)
            segments.append(MASK)
        elif segment != "." and "versions" not in (segment, previous):
            segments.append(segment)
        previous = segment
    # `allennlp serve` answers at both, and its URL may leave them out.
    if segments[-1:] == ["predict_batch"]:
        segments.pop()
        segments.append("predict")
    elif meant.startswith("allennlp:") and segments[-1:] != ["predict"]:
        segments.append("predict")
    path = redact("/".join(["http://host", *segments])).partition("#")[0]  # Less its keys.
    return f"{host} {port} {path}", models


def _without_url(meant: str) -> str:
    kind, _, argument = meant.partition(":")
    function = ""
    if kind == "python":
        argument, _, function = argument.rpartition(":")
        if not argument.endswith(".py"):
            argument = argument.replace(".", "/") + ".py"
    if kind in ("python", "hf", "fasttext", "allennlp", "sklearn"):
        with suppress(OSError, RuntimeError, ValueError):  # Not a file: a name on the hub, say.
            return f"{kind}:{Path(argument).expanduser().resolve(strict=True)}:{function}"
    return _DEFAULT_TASKS.get(meant, meant)
