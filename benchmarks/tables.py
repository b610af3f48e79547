"""Markdown tables, written between a page's markers so that its prose stays."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

NOT_MEASURED = "not measured"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    padded = ([*line, *[""] * (len(header) - len(line))] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def fill(page: Path, tables: Mapping[str, str]) -> None:
    """Replace what stands between `<!-- NAME -->` and the next `<!-- end -->`."""
    page.write_text(
        re.sub(
            r"<!-- (?!end )([\w-]+) -->.*?<!-- end -->",
            lambda found: f"<!-- {found[1]} -->\n{tables[found[1]]}\n<!-- end -->",
            page.read_text(encoding="utf-8"),
            flags=re.DOTALL,
        ),
        encoding="utf-8",
    )
