"""How many test texts has a check nothing to edit in? python -m benchmarks.supply CHECK SET..."""

import sys
import time
from random import Random

from auditor.audits.spaces import allowed
from auditor.checks import load_check
from auditor.checks.base import EditCheck
from auditor.languages.detection import Languages
from auditor.languages.passage import Passage
from benchmarks.files import test_rows
from benchmarks.tables import table

TEXTS = 400


def main() -> None:
    check, rows = load_check(sys.argv[1]), []
    assert isinstance(check, EditCheck)
    for dataset in sys.argv[2:]:
        texts = [row.text for row in Random(0).sample(test_rows(dataset), TEXTS)]
        language = Languages(texts).main
        allowed(check, Passage(texts[0], language))
        started = time.process_time()
        edits = [len(allowed(check, Passage(text, language)).edits) for text in texts]
        each = 1000 * (time.process_time() - started) / TEXTS
        rows.append(
            [dataset, f"{edits.count(0) / TEXTS:.1%}", f"{sum(edits) / TEXTS:.1f}", f"{each:.1f}"]
        )
    print(table(["Set", "Nothing to edit", "Edits a text", "CPU ms a text"], rows))


if __name__ == "__main__":
    main()
