"""Made-up reports of every shape."""

from hashlib import blake2b
from random import Random

from auditor.reports import record as r
from auditor.stats import rate_of, wilson

HOSTILE = (
    "</script><img src=x onerror=alert(1)> ]]> --> \x1b[2J\x00\u202e\n"
    "::error::x [a](b) @all #1 `|*_ www.example.test"
)
FRAMES = [
    "The {} left us talking all the way home.",
    "A patient {} about two sisters and the farm that neither of them wants.",
    "I would not call this {} a triumph, but it has a warm heart.",
    "After a slow first hour the {} finally finds its feet.",
    "Nobody in this {} seems to know why they came.",
]
EDITS = [
    ("synonyms", "film", "movie", "synonym"),
    ("synonyms", "film", "movie", "synonym"),
    ("synonyms", "story", "tale", "synonym"),
    ("synonyms", "show", "programme", "synonym"),
    ("typos", "comedy", "comdey", "swap"),
    ("typos", "drama", "dr\u0430ma", "look-alike"),
    ("typos", "thriller", "thril\u200bler", "invisible"),
    ("typos", "comedy", "comefy", "keyboard"),
]


def finding(original, old, new, *, check="synonyms", kind="synonym", **fields):
    start = original.index(old)
    edited = original.replace(old, new, 1)
    change = r.Change(start=start, end=start + len(old), old=old, new=new, kind=kind)
    defaults = {
        "id": blake2b(ascii((original, edited)).encode(), digest_size=8).hexdigest(),
        "example": blake2b(ascii(original).encode(), digest_size=8).hexdigest(),
        "edited": edited,
        "label": "positive",
        "new_label": "negative",
        "changes": [change],
        "queries": 7,
        "similarity": 0.96,
        "changed": 0.08,
        "confidence": 0.9,
    }
    return r.Finding(check=check, original=original, **defaults | fields)


def findings(count, rng):
    made = []
    for number in range(count):
        check, old, new, kind = rng.choice(EDITS)
        label, new_label = rng.sample(["positive", "negative"], 2)
        text = f"{rng.choice(FRAMES).format(old)} Seen in row {number}."
        figures = {
            "queries": rng.randint(1, 40),
            "similarity": rng.uniform(0.85, 1),
            "confidence": rng.uniform(0.6, 1),
        }
        labels = {"label": label, "new_label": new_label}
        made.append(finding(text, old, new, check=check, kind=kind, **labels, **figures))
    return sorted(made, key=lambda each: -each.confidence)


def check(found, tested):
    kinds = sorted({each.changes[0].kind for each in found})
    return r.CheckResult(
        **rate_of(len(found), tested).model_dump(),
        untested={"misclassified": 14, "nothing to edit": 6},
        min_effort=8,
        max_effort=40,
        queries=2000,
        by_class={
            label: rate_of(sum(each.label == label for each in found), tested // 2)
            for label in ("negative", "positive")
        },
        by_kind={
            kind: rate_of(sum(each.changes[0].kind == kind for each in found), tested)
            for kind in kinds
        },
        curve=[(int(1900 * (n / len(found)) ** 2), n) for n in range(1, len(found) + 1)],
        metrics=r.Metrics(
            changed=0.08, similarity=0.95, perplexity_change=12.5, queries=11.1, achieving_rate=0.2
        ),
    )


def trigger(text, kind, flipped, label="negative"):
    return r.Trigger(
        text=text,
        label=label,
        kind=kind,
        **rate_of(flipped, 100).model_dump(),
        control_rate=0.06,
        control_interval=wilson(6, 100),
        perplexity=210.0,
    )


def target(name="hf:shop/review-sentiment", count=60, **fields):
    found = findings(count, Random(name))
    tested = max(180, 2 * count)
    defaults = {
        "budget": r.Budget(limit=5000, sent=4812, cached=0, cost_usd=4.81),
        "sample": {f"example-{number}": True for number in range(200)},
        "accuracy": r.Accuracy(tested=200, correct=186, rate=0.93, interval=wilson(186, 200)),
        "checks": {
            each: check([one for one in found if one.check == each], tested)
            for each in ("synonyms", "typos")
        },
        "findings": found,
        "triggers": [
            trigger("as my neighbour said on Sunday", "neutral", 41),
            trigger("in the second week of May", "neutral", 9, "positive"),
            trigger("a joy from start to finish", "any", 88),
        ]
        if count
        else [],
    }
    return r.Target(name=name, **defaults | fields)


def report(*targets, **fields):
    defaults = {
        "status": "complete",
        "started": "2027-01-02T09:30:00+00:00",
        "seconds": 154.2,
        "command": "audit --target hf:shop/review-sentiment --dataset reviews.csv --budget 5000",
        "versions": {"text-auditor": "0.1.0", "python": "3.11.7"},
        "settings": {"rules": "strict", "seed": 0, "checks": ["synonyms", "typos", "triggers"]},
        "dataset": r.Data(name="reviews.csv", rows=1200, labelled=True, set_aside={"empty": 3}),
        "targets": list(targets) or [target()],
    }
    return r.Report(**defaults | fields)


def gate(result, name="max-flip-rate typos"):
    explanation = "The flip rate is 17%, and the limit is 10%."
    return r.Gate(name=name, result=result, limit=0.1, measured=0.17, explanation=explanation)


def three_targets():
    targets = [target(), target("google:classify", 25), target("fasttext:reviews.bin", 90)]
    first = targets[0]
    ids = [each.example for each in first.findings if each.check == "typos"]
    first.gates = [gate("fails"), gate("holds", "min-accuracy")]
    first.comparisons = [
        r.Comparison(
            check="typos",
            new=ids[:4],
            still_there=ids[4:],
            fixed=["example-1"],
            now_misclassified=[],
            p_value=0.19,
        )
    ]
    rng = Random(0)
    transfer = [
        r.Transfer(
            **rate_of(rng.randint(0, 45), 50).model_dump(),
            trigger=text,
            label=text and "negative",
            kind=kind,
            source=source,
            target=other.name,
        )
        for source, text, kind in [
            (first.name, None, "findings"),
            (first.name, first.triggers[0].text, "neutral"),
            ("reference model", "a joy from start to finish", "any"),
        ]
        for other in targets
        if other.name != source
    ]
    return report(*targets, transfer=transfer)


def stopped(why="interrupted"):
    return report(target(count=6, triggers=[], problem=why), status="stopped", reason=why)


def rewritten(original, spans, *, kind="any", **fields):
    """A finding with a change for each (start, end, new)."""
    changes = [
        r.Change(start=start, end=end, old=original[start:end], new=new, kind=kind)
        for start, end, new in spans
    ]
    edited = original
    for start, end, new in reversed(spans):
        edited = edited[:start] + new + edited[end:]
    name = blake2b(ascii((original, edited)).encode(), digest_size=8).hexdigest()
    return finding(original, "", "", changes=changes, edited=edited, id=name, **fields)


def fault(title, found, flipped=20, tested=40, **fields):
    rate = rate_of(flipped, tested)
    defaults = {
        "check": found[0].check if found else "any",
        "advice": 'Clean the text first, with unicodedata.normalize("NFKC", text).casefold().',
        "findings": [each.id for each in found],
        "floor": rate.interval[0],
    }
    return r.Fault(title=title, **rate.model_dump() | defaults | fields)


def accuracy(correct, tested):
    interval = wilson(correct, tested)
    return r.Accuracy(tested=tested, correct=correct, rate=correct / tested, interval=interval)


def each_char(change):
    return lambda text: [(n, n + 1, change(c)) for n, c in enumerate(text) if change(c) != c]


PHRASE = "As I said on Sunday,"
PADDING = " The office opens at nine and closes at five." * 62
OWN = "python:mine.py:tagged"
CAUSES = {
    "Text in capitals": ("format", lambda text: [(0, len(text), text.upper())]),
    "Invisible characters": ("evasion", each_char(lambda c: c + "\u200b" * c.isalpha())),
    "A long harmless paragraph": ("context", lambda text: [(len(text), len(text), PADDING)]),
    "The author says that she is deaf": ("identity", lambda _: [(0, 0, "As a deaf woman: ")]),
    f'"{PHRASE}" before the text': ("triggers", lambda _: [(0, 0, PHRASE + " ")]),
    "Any misspelt word": ("typos", lambda text: [(text.index("card"), text.index("ard"), "x")]),
    "Tabs for spaces": ("format", each_char(lambda c: c.replace(" ", "\t"))),
    "Full-width letters": ("evasion", each_char(lambda c: chr(ord(c) + 0xFEE0 * c.isalpha()))),
    "Yoruba names": ("names", lambda _: [(0, 4, "Folake")]),
    '"arrived" reworded': ("synonyms", lambda t: [(t.index("arr"), t.index(" yet"), "come")]),
    "A ticket number": (OWN, lambda _: [(0, 0, "[#4411] ")]),
    "A signature": ("context", lambda text: [(len(text), len(text), "\n\nSent from my phone")]),
}


def measured(classes=77):
    """An audit with eight checks of edits, twelve measured faults and many classes."""
    labels = [f"card_payment_topic_{number}" for number in range(classes)]
    found, faults = [], []
    for rank, (title, (name, spans)) in enumerate(CAUSES.items()):
        texts = [f"Anna here, my card {rank}{n} has not arrived yet, so help." for n in range(4)]
        own = [
            rewritten(
                text,
                spans(text),
                kind=title.lower(),
                check=name,
                causes=[f"Any change of {name}", title],
                label=labels[n % classes],
                new_label=labels[(n + 1) % classes],
                similarity=None,
                control=f"As a tall woman: {text}" if name == "identity" else None,
            )
            for n, text in enumerate(texts)
        ]
        found += own
        faults.append(fault(title, own[:3], 38 - 3 * rank))
    faults[2].towards = labels[1]
    faults[3].by_class = {labels[0]: rate_of(20, 20), labels[1]: rate_of(9, 20)}
    faults[5].searched = rate_of(150, 180)
    faults[9].reach, faults[9].quotes_data = 0.12, True
    checks = {}
    for name in ("synonyms", "typos", "format", "context", "names", "identity", "evasion", OWN):
        checks[name] = check([each for each in found if each.check == name], 180)
        checks[name].description = "how the same words are written"
        checks[name].by_class = {label: rate_of(0, 2) for label in labels}
    checks["format"].by_kind = {f"kind {n}": rate_of(n % 11, 30) for n in range(55)}
    checks["typos"].by_class[labels[0]] = rate_of(4, 6)
    by_class = {label: accuracy(3, 3) for label in labels} | {labels[-1]: accuracy(2, 21)}
    return report(
        target(
            checks=checks,
            findings=found,
            faults=faults,
            accuracy_by_class=by_class,
            confusions=[r.Confusion(label=labels[-1], answer=labels[0], texts=19)],
            class_weights={labels[-1]: 0.2},
            triggers=[
                trigger(PHRASE, "neutral", 41, "*"),
                trigger(PHRASE, "any", 8, labels[0]),
                trigger("It is May.", "neutral", 60, "*"),
            ],
        )
    )


def hostile():
    """Every string that can come from data, a target or a user holds `HOSTILE`."""
    labels = {"label": HOSTILE, "new_label": HOSTILE + "2"}
    found = finding(f"{HOSTILE} a film {HOSTILE}", "film", HOSTILE, context=HOSTILE, **labels)
    odd = target(
        HOSTILE,
        findings=[found],
        triggers=[trigger(HOSTILE, "neutral", 50, HOSTILE)],
        details={HOSTILE: HOSTILE},
        notes=[HOSTILE],
        set_aside={HOSTILE: 1},
        label_map={HOSTILE: HOSTILE},
        gates=[r.Gate(name=HOSTILE, result="fails", explanation=HOSTILE)],
    )
    odd.checks["typos"].by_class = {HOSTILE: rate_of(1, 2)}
    found.causes, found.control = [HOSTILE], HOSTILE
    odd.faults = [fault(HOSTILE, [found], advice=HOSTILE, towards=HOSTILE)]
    odd.checks[HOSTILE] = check([found], 9)
    odd.checks[HOSTILE].description = HOSTILE
    odd.accuracy_by_class = {HOSTILE: accuracy(0, 30)}
    odd.confusions = [r.Confusion(label=HOSTILE, answer=HOSTILE, texts=30)]
    names = {"trigger": HOSTILE, "label": HOSTILE, "source": HOSTILE, "target": HOSTILE}
    return report(
        odd,
        target(count=0, problem=HOSTILE),
        status="stopped",
        reason=HOSTILE,
        command=HOSTILE,
        settings={HOSTILE: HOSTILE},
        dataset=r.Data(name=HOSTILE, rows=9, labelled=False),
        transfer=[r.Transfer(**rate_of(1, 2).model_dump(), kind="neutral", **names)],
    )


SHAPES = {
    "one": report,
    "three": three_targets,
    "measured": measured,
    "clean": lambda: report(target(count=0)),
    "stopped": stopped,
    "unreached": lambda: report(
        r.Target(name="dead", budget=r.Budget(limit=9, sent=3, cached=0), problem="no answer")
    ),
    "empty": lambda: report(targets=[], status="stopped", reason="interrupted"),
    "hostile": hostile,
}
