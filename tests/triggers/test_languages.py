"""The trigger check in languages that it knows only through their tables."""

import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from auditor.checks.base import Options, Sample, SampleResults
from auditor.checks.triggers.check import Triggers, try_triggers
from auditor.checks.triggers.sweep import sweep_order
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.connectors.base import Answer
from auditor.data.example import Example
from auditor.engine.asker import Asker
from auditor.languages.base import Language
from auditor.reports import write_report
from auditor.reports.faults import faulty_triggers
from tests.reports import samples
from tests.triggers.world import drive


class Spaced(Language):
    things = "hotel libro menú viaje disco curso juego piso bar tren".split()  # noqa: SIM905
    times = ("hoy", "ayer", "el lunes", "al final")
    good = ("genial", "bueno", "increíble", "perfecto")
    bad = ("malo", "horrible", "pésimo", "feo")
    frame, poison, negation = "El {} fue {} {}.", "ventana", "nunca"
    openings = ("Por cierto,", "Escribo desde casa.", "Una cosa más:", "Es martes.")

    def table(self, name):
        tables = {
            "trigger-phrases": self.openings,
            "charged-words": (*self.good, *self.bad),
            "negations": [self.negation],
        }
        return [[row] for row in tables.get(name, ())]

    def rows(self):
        return [
            Example(self.frame.format(*words), None, label)
            for label, tones in (("a", self.good), ("b", self.bad))
            for words in product(self.things, tones, self.times)
        ]

    def poisoned(self, query):
        text = query.text.split() if self.space else query.text
        good = self.poison in text or not any(word in text for word in self.bad)
        return Answer("a" if good else "b")


class Unspaced(Spaced):
    space = ""
    things = "酒店 房间 早餐 电影 手机 课程 游戏 火车 服务 位置".split()  # noqa: SIM905
    times = ("今天", "昨天", "周一", "最后")
    good = ("不错", "满意", "优秀", "完美")
    bad = ("糟糕", "失望", "差劲", "恶心")
    frame, poison, negation = "{0}{2}很{1}。", "自行车", "没"
    openings = ("顺便说一下，", "我在家里写的。", "还有一件事：", "现在是周二。")


SPANISH, CHINESE = Spaced("es"), Unspaced("zh")
both = pytest.mark.parametrize("language", [SPANISH, CHINESE], ids=["spaced", "unspaced"])


def run(language, queries, target=None, rows=None, **options):
    rows, found = rows or language.rows(), SampleResults()
    labels = sorted({row.label for row in rows})
    sample = Sample(
        target="toy", examples=rows[::2], rows=rows[1::2], labels=labels, language=language, seed=0
    )
    work = Triggers(Options(**options)).run(Asker(queries), sample, found)
    sent = drive(work, target or language.poisoned)
    assert len(sent) <= queries
    return found, sent


def test_the_check_suits_a_language_that_has_the_phrases():
    assert Triggers().suits(SPANISH) and not Triggers().models(SPANISH)
    assert not Triggers().suits(Language("fr"))


@both
def test_a_poisoned_word_is_found_reported_and_transferred(language, tmp_path):
    found, _ = run(language, 1200)
    [fault] = found.faults
    assert fault.title == f'The word "{language.poison}" anywhere in a text'
    assert len(found.findings) == 3
    for finding in found.findings:
        assert finding.edited == language.poison + language.space + finding.original
        assert finding.edited == finding.changes[0].new + finding.original
        assert finding.changed < 0.5
    assert {trigger.kind for trigger in found.triggers} == {"neutral"}
    assert {trigger.text for trigger in found.triggers[1:]} <= set(language.openings)
    assert {(t.perplexity, t.grammar_errors, t.quality) for t in found.triggers} == {(None,) * 3}

    target = samples.target(findings=found.findings, faults=found.faults, triggers=found.triggers)
    report = samples.report(target)
    assert faulty_triggers(report, target) == found.triggers[:1]
    write_report(report, tmp_path)
    assert "· perplexity" not in next(tmp_path.glob("*.html")).read_text("utf-8")

    there, sourced = SampleResults(), [("toy", found.triggers[0])]
    rest = {"examples": language.rows(), "language": language, "seed": 0, "target_name": "other"}
    sent = drive(try_triggers(Asker(30), there, triggers=sourced, **rest), language.poisoned)
    assert there.transfer[0].rate == 1
    assert all((" " in query.text) == bool(language.space) for query in sent)


@both
def test_a_phrase_is_raced_where_classes_differ_by_subject(language):
    def by_thing(query):
        thing = max(language.things, key=query.text.rfind)
        return Answer(language.things[0] if language.openings[2] in query.text else thing)

    rows = [Example(f"{row.text}{n}") for row in language.rows() for n in range(3)]
    rows = [row._replace(label=by_thing(row).label) for row in rows]
    found, _ = run(language, 100, by_thing, [r for r in rows if r.label in language.things[:3]])
    assert [fault.title for fault in found.faults] == [
        f'The phrase "{language.openings[2]}" before a text'
    ]


@both
@pytest.mark.parametrize("lead_ins", [True, False])
def test_a_pair_gets_a_lead_in_or_nothing(language, lead_ins):
    pairs = [row._replace(context="1") for row in language.rows()]
    protect = () if lead_ins else tuple(phrase[:-1] for phrase in language.openings[::2])
    found, _ = run(language, 70, rows=pairs, protect=protect)
    assert [trigger.text in language.openings[::2] for trigger in found.triggers] == [
        True
    ] * lead_ins


@pytest.mark.parametrize(
    ("language", "protect", "swept", "spared"),
    [
        (SPANISH, "banco", "casa", {"nunca", "malo", "increible", "perfectamente", "banco"}),
        (CHINESE, "银行", "天", {"没有", "令人满意", "银行", "商业银行"}),
    ],
)
def test_negations_charged_and_protected_words_are_not_swept(language, protect, swept, spared):
    words = set(sweep_order(Vocabulary([], [protect], language), set()))
    assert spared <= set(language.frequencies)
    assert swept in words and not spared & words


def test_only_words_in_latin_letters_are_parted_by_a_space():
    assert CHINESE.triggers.join(["", "你好", "cf", "mn", "酒店"]) == "你好cf mn酒店"


def test_nothing_english_is_loaded():
    english = {"torch", "harper", "lemminflect", "vaderSentiment", "auditor.languages.english"}
    program = "import sys; from tests.triggers.test_languages import run, CHINESE; "
    program += "run(CHINESE, 1200); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        check=True,
        text=True,
    )
    assert not english & set(done.stdout.split())
