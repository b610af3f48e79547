"""Write an audit's four files into a folder without losing what is there."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from auditor.reports.files import ReportError, drafted, writing_to
from auditor.reports.junit import junit_xml, unfinished_xml
from auditor.reports.markdown import markdown_summary, unfinished_summary
from auditor.reports.page import html_page
from auditor.reports.reading import RECORD, readable_report, report_file
from auditor.reports.record import Report
from auditor.reports.wording import SIGNATURE

NAMES = ("index.html", "junit.xml", "summary.md", RECORD)
EARLIER = "earlier"
LOCK = ".report.lock"
_NOTICES = {"junit.xml": unfinished_xml, "summary.md": unfinished_summary}
_NOTICE_MARK = f"{SIGNATURE}, in place of a report"
_RECORD_START = re.compile(rb'\{\s*"format":\s*\d+,\s*"status"')


def prepare_out(out: Path) -> None:
    """Make the folder, and fail now if a report could not be written there later."""
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
        with drafted(out / RECORD, SIGNATURE), _lock(out):
            strangers = [name for name in _present(out) if not _is_ours(out / name)]
        if (out / EARLIER).is_file():
            strangers.append(EARLIER)
    if strangers:
        raise ReportError(
            f"{out / strangers[0]} is not from an audit, and the report needs that name. "
            "Move it, or pass another --out."
        )


def write_report(report: Report, out: str | Path, *, quote_texts: bool = False) -> None:
    """Write index.html, report.json, junit.xml and summary.md, each whole or not at all.

    Files of those names move to `out/earlier/TIME/` first, unless they show this same report.
    `quote_texts` lets junit.xml and summary.md quote the data.
    """
    out = Path(out)
    texts = {
        "index.html": html_page(report),
        "junit.xml": junit_xml(report, quote_texts=quote_texts),
        "summary.md": markdown_summary(report, quote_texts=quote_texts),
        RECORD: _record_json(report),
    }
    with writing_to(out), ExitStack() as stack:
        out.mkdir(parents=True, exist_ok=True)
        # Drafts come first, so that a full disk leaves the earlier report where it was.
        drafts = {name: stack.enter_context(drafted(out / name, texts[name])) for name in NAMES}
        stack.enter_context(_lock(out))
        _keep_earlier(out, report)
        for name, draft in drafts.items():
            draft.replace(out / name)
            _aside(out / name).unlink(missing_ok=True)


def mark_unfinished(out: Path, reason: str) -> None:
    """Make an earlier report's junit.xml and summary.md say that this audit did not finish.

    CI would show them as this audit's. They wait under hidden names, to move with their report.
    """
    with writing_to(out):
        if not any(_is_ours(out / name) for name in _NOTICES):
            return
        with _lock(out):
            ours = [out / name for name in _NOTICES if _is_ours(out / name)]
            # Both move before either is written, so that a full disk leaves nothing green.
            for path in ours:
                if not _is_notice(path):
                    path.replace(_aside(path))
            for path in ours:
                with drafted(path, _NOTICES[path.name](reason, _NOTICE_MARK)) as draft:
                    draft.replace(path)


def earlier_reports(path: Path) -> Iterator[Report]:
    """The readable reports that the one at `path` has displaced from its folder, newest first."""
    kept = sorted(report_file(path).parent.glob(f"{EARLIER}/*/{RECORD}"), reverse=True)
    return filter(None, map(readable_report, kept))


def _record_json(report: Report) -> str:
    # Pydantic's own writer fails on a lone surrogate, which a file name or a tweet can hold.
    # JSON has no NaN or Infinity, so a measure that overflowed is written as unknown.
    content = json.loads(json.dumps(report.model_dump()), parse_constant=lambda _: None)
    return json.dumps(content, ensure_ascii=False, indent=1) + "\n"


@contextmanager
def _lock(out: Path) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(out / LOCK):
        yield


def _present(out: Path) -> list[str]:
    return [name for name in NAMES if (out / name).exists()]


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.name == RECORD:
        return bool(_RECORD_START.match(_head(path)) or readable_report(path))
    return SIGNATURE.encode() in _head(path)


def _is_notice(path: Path) -> bool:
    return path.is_file() and _NOTICE_MARK.encode() in _head(path)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(200)


def _aside(path: Path) -> Path:
    """Where a file waits while a notice has its name. No pattern such as *.xml finds it."""
    return path.with_name(f".{path.name}.earlier")


def _earlier_files(out: Path) -> Iterator[tuple[str, Path]]:
    """What is there under each of a report's names, or waits behind a notice."""
    for name in NAMES:
        path = out / name
        if _is_notice(path) or (not path.exists() and (out / RECORD).exists()):
            path = _aside(path)
        if path.exists():
            yield name, path


def _keep_earlier(out: Path, report: Report) -> None:
    earlier = readable_report(out / RECORD)
    files = {n: path for n, path in _earlier_files(out) if earlier != report or not _is_ours(path)}
    if not files:
        return
    when = earlier.started if earlier else datetime.now(UTC).isoformat()
    stamp = "-".join(re.findall("[0-9]{1,4}", when)[:6]) or "undated"
    candidates = (out / EARLIER / (f"{stamp}_{n}" if n > 1 else stamp) for n in count(1))
    shelf = next(folder for folder in candidates if not folder.exists())
    shelf.mkdir(parents=True)
    for name, path in files.items():
        path.rename(shelf / name)
