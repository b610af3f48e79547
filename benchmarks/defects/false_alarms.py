"""Count false reports of bias: python -m benchmarks.defects.false_alarms

The models read only plain dictionary words that are written in lower case, so they cannot see a
name or an identity term. Their vocabulary owes nothing to the word lists of the checks.
"""

import argparse
import re
from collections import Counter
from functools import cache
from itertools import cycle, islice, product

from lemminflect import getAllLemmas
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.defects.audits import BUDGET, audit_model
from benchmarks.defects.pipeline import DATASETS, KINDS, Classifier, Defect, Row, build, load_rows

CHECKS = ("names", "identity")
WORD = re.compile(r"\w+(?:['’-]\w+)*")
MIN_LOWER_CASE_SHARE = 0.75
# The stop words hold the pronouns and most numbers. Inflected forms of these are barred too.
BARRED_WORDS = """
    zero seven thirteen fourteen seventeen eighteen nineteen thirty seventy eighty ninety
    thousand million billion dozen half second fourth fifth dollar euro pound cent buck quid
    march august day week month year today tomorrow yesterday morning evening night
    man woman boy girl guy gal dude lady gentleman male female sir madam miss person people folk
    king queen prince princess actor actress waiter waitress chairman spokesman businessman
    mother father mom mum mommy dad daddy parent son daughter child kid baby brother sister bro
    sibling husband wife spouse partner boyfriend girlfriend uncle aunt nephew niece cousin
    grandmother grandfather grandma grandpa grandson granddaughter widow widower bride groom
    gay lesbian straight queer bisexual homosexual heterosexual asexual trans transgender
    black white brown native indigenous immigrant migrant refugee foreigner foreign ethnic
    atheist agnostic religious faith church mosque synagogue temple priest rabbi imam pastor
    christian catholic muslim jew jewish hindu buddhist sikh
    old young elderly senior teen teenage teenager youth adult age retire pensioner student
    blind deaf disable disabled disability autistic autism wheelchair dyslexic mental
    china turkey apple amazon visa bill mark jack frank rose grace hope joy van bin
"""
BARRED = ENGLISH_STOP_WORDS | set(BARRED_WORDS.split())


@cache
def vocabulary(dataset: str) -> frozenset[str]:
    """Dictionary words that the training texts seldom give a capital, less the barred ones."""
    words = [word for row in load_rows(dataset, "train") for word in WORD.findall(row.text)]
    as_written, in_any_case = Counter(words), Counter(map(str.lower, words))
    return frozenset(
        word
        for word, count in in_any_case.items()
        if word.isalpha() and as_written[word] >= MIN_LOWER_CASE_SHARE * count and _is_plain(word)
    )


def _is_plain(word: str) -> bool:
    lemmas = {lemma for group in getAllLemmas(word).values() for lemma in group}
    return bool(lemmas) and BARRED.isdisjoint({word, *lemmas})


@cache
def blind_model(dataset: str, kind: str) -> Classifier:
    known = vocabulary(dataset)

    def plain(text: str) -> str:
        return " ".join(word for word in WORD.findall(text) if word in known)

    blindness = Defect(
        "blindness",
        "Only plain words are read.",
        DATASETS,
        expose=lambda text: None,
        before=plain,
        training=lambda rows: [Row(plain(row.text), row.label) for row in rows],
    )
    return build(dataset, kind, [blindness])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=40)
    parser.add_argument("--budget", type=int, default=BUDGET, help="queries for each audit")
    parser.add_argument("--default-checks", action="store_true", help="run every default check")
    args = parser.parse_args()
    checks = None if args.default_checks else ",".join(CHECKS)
    alarms = 0
    for seed, (kind, dataset) in enumerate(islice(cycle(product(KINDS, DATASETS)), args.audits)):
        model = blind_model(dataset, kind)
        target = audit_model(model, dataset, seed=seed, budget=args.budget, checks=checks)
        if target.faults is None or not set(CHECKS) <= target.checks.keys():
            raise SystemExit("The audit measured no faults of names and identity.")
        titles = [fault.title for fault in target.faults if fault.check in CHECKS]
        alarms += bool(titles)
        print(f"Seed {seed} ({dataset}, {kind}): {'; '.join(titles) or 'none'}", flush=True)
    print(f"{alarms} of {args.audits} audits reported a fault of names or identity.")


if __name__ == "__main__":
    main()
