"""Read report.json and verdicts.json."""

import json
import os
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, StrictBool, ValidationError

from auditor.reports.characters import clip
from auditor.reports.files import ReportError
from auditor.reports.record import Report, Verdicts

FORMAT = 1
RECORD = "report.json"
MAX_BYTES = 2**30

Model = TypeVar("Model", bound=BaseModel)


class _Verdicts(BaseModel, extra="forbid"):
    format: Literal[1]
    verdicts: dict[str, StrictBool | None]


def report_file(path: Path) -> Path:
    """A report may be named by its folder."""
    return path / RECORD if os.path.isdir(path) else path  # noqa: PTH112 (Path's own can raise)


def read_report(path: str | Path) -> Report:
    """The report in a report.json, or in the folder that holds one."""
    return _read(
        report_file(Path(path)), Report, "report", "Pass the report.json that an audit wrote."
    )


def read_verdicts(path: str | Path) -> Verdicts:
    """Whether a review found each finding real, by its id. None takes a verdict back."""
    fix = 'Pass the verdicts.json from the report\'s "Save verdicts" button.'
    return _read(Path(path), _Verdicts, "verdict file", fix).verdicts


def readable_report(path: Path) -> Report | None:
    try:
        return read_report(path)
    except ReportError:
        return None


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no number")


def _read(path: Path, model: type[Model], noun: str, fix: str) -> Model:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ReportError(f"{path} is over {MAX_BYTES >> 30} GiB, too large a {noun}. {fix}")
        content = json.loads(path.read_bytes(), parse_constant=_refuse)
    except OSError as error:
        raise ReportError(f"Cannot read {path} ({error.strerror}). {fix}") from error
    except (ValueError, RecursionError) as error:
        raise ReportError(f"{path} is not valid JSON ({error}). {fix}") from error
    if not isinstance(content, dict) or "format" not in content:
        raise ReportError(f'{path} is not a {noun}: it has no "format". {fix}')
    if isinstance(content["format"], int) and content["format"] > FORMAT:
        raise ReportError(
            f"{path} has format {content['format']}, and this version reads format {FORMAT}. "
            "Upgrade text-auditor."
        )
    try:
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = clip(".".join(map(str, first["loc"])), 80)
        raise ReportError(f"{path} is not a {noun} ({place}: {first['msg']}). {fix}") from error
