"""Tells the folder that a command line names that its audit has not finished."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from auditor.cli.arguments import DEFAULT_OUT, split_command

_WRITE_NOTHING = {"--dry-run", "--help", "-h", "--version"}


def mark_started(argv: Sequence[str]) -> None:
    """Call it before the slow imports: a killed process can mark nothing."""
    if split_command(argv)[0] == "run" and (out := _out(argv)):
        from auditor.audits.unfinished import STARTED, mark

        mark(out, STARTED)


def mark_failed(argv: Sequence[str], message: str) -> None:
    """Replace an earlier junit.xml and summary.md with ones that give `message` as the cause."""
    if out := _out(argv):
        from auditor.audits.unfinished import mark

        mark(out, message)


def _out(argv: Sequence[str]) -> Path | None:
    """The folder for this command's report. Read by hand, since the rest may not parse."""
    command, words = split_command(argv)
    if command not in ("run", "report") or _WRITE_NOTHING.intersection(words):
        return None
    out = DEFAULT_OUT if command == "run" else None
    for before, word in pairwise(["", *words]):
        if word.startswith("--out="):
            out = word.removeprefix("--out=")
        elif before == "--out" and not word.startswith("--"):
            out = word
    return None if out is None else Path(out)
