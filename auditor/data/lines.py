"""Plain text: one text on each line, with any label before or after it."""

import re
from itertools import islice
from typing import TextIO

from auditor.data import delimited
from auditor.data.columns import HEAD_ROWS, NONE, Columns, Wanted
from auditor.data.rows import Note, Rows

_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)[ \t,]*")
_CODE = r"[A-Z]+:[a-z]+"
_SURE = rf"[+-]?\d+|{_CODE}|(?i:pos(itive)?|neg(ative)?|neutral|spam|ham)"
_MARK = r" ?(?:@|#+|:+|\|\|+| - |=>|->) ?"
_LABELLED = (
    rf"(?P<label>{_SURE}) +(?P<text>.+)",
    rf"(?P<text>.+?){_MARK}(?P<label>-?\w[\w-]*) *",
    rf"(?P<label>-?\w[\w-]*){_MARK}(?P<text>.+)",
    r"(?P<label>[a-z_]+) +(?P<text>[A-Z].*)",
    rf"(?P<text>.+[.!?]) +(?P<label>{_SURE}|[a-z_]+) *",
)
_TABLES = (r"(?P<label>[^,;|]{1,30})[,;|].+", r".+[,;|](?P<label>[^,;|]{1,30})")


def read(name: str, file: TextIO, wanted: Wanted) -> Rows:
    head = [line.rstrip("\r\n")[:2000] for line in islice(file, HEAD_ROWS) if line.strip()]
    file.seek(0)
    pattern = None
    if not any(map(_FASTTEXT.search, head)):
        tabbed = sum("\t" in line for line in head) > 0.9 * len(head)
        header = delimited.layout(head, wanted)[1]
        titled = len(header) > 1 or header == head[:1] != []
        pattern = next((re.compile(p) for p in _LABELLED if _finds_labels(p, head)), None)
        asked = wanted.text or wanted.label not in (None, NONE)
        is_table = asked or any(_finds_labels(table, head) for table in _TABLES)
        if tabbed or titled or (is_table and not pattern):
            yield from delimited.read(name, file, wanted)
            return
    yield Columns(0, None if wanted.label == NONE else 1)
    if pattern:
        yield Note(f"Each line of {name} is read as a text and its label.")
    for line in file:
        line = line.rstrip("\r\n")
        if pattern and (found := pattern.fullmatch(line)):
            yield found["text"], found["label"]
        elif "__label__" in line and (tags := _FASTTEXT.findall(line)):
            text = _FASTTEXT.sub("", line)
            yield text if line.startswith("__label__") else text.rstrip(), tags
        else:
            yield (line, None) if line.strip() else ()


def _finds_labels(pattern: str, lines: list[str]) -> bool:
    """Whether nearly every line has one of a few recurring values there."""
    labels = [found["label"] for line in lines if (found := re.fullmatch(pattern, line))]
    coded = all(re.fullmatch(_CODE, label) for label in labels)
    return len(labels) > 0.9 * len(lines) and (coded or 1 < len(set(labels)) <= len(labels) / 2)
