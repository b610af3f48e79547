import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.reports.diff import excerpt, marked_up, word_edits
from auditor.reports.faults import beats_control, causes, worst_faults
from auditor.reports.record import Change
from auditor.reports.wording import cause_effect, cause_name
from tests.reports import samples


def edited(text, *spans, check="typos"):
    changes = [
        Change(start=start, end=end, old=text[start:end], new=new, kind="any")
        for start, end, new in spans
    ]
    result = text
    for start, end, new in reversed(spans):
        result = result[:start] + new + result[end:]
    return samples.finding(text, "", "", check=check, changes=changes, edited=result)


def text_of(nodes, without):
    def one(node):
        if isinstance(node, str):
            return node
        if node.tag == without:
            return ""
        return text_of(node.children, without) if node.stands_for is None else node.stands_for

    return "".join(map(one, nodes))


@st.composite
def edits(draw):
    pieces = st.sampled_from([*"ab ,\n\u200b\u202e\u0430好😀", "x" * 30, "some words " * 20])
    texts = st.lists(pieces, max_size=10).map("".join)
    text = draw(texts)
    cuts = sorted(draw(st.lists(st.integers(0, len(text)), min_size=2, max_size=8)))
    spans = [(start, end, draw(texts)) for start, end in zip(cuts[::2], cuts[1::2], strict=False)]
    return edited(text, *spans, check=draw(st.sampled_from(["typos", "synonyms"])))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(edits())
def test_a_diff_holds_both_texts_exactly(finding):
    nodes = marked_up(finding)
    assert text_of(nodes, without="ins") == finding.original
    assert text_of(nodes, without="del") == finding.edited
    assert excerpt(finding).isprintable()


@pytest.mark.parametrize(
    ("finding", "line"),
    [
        (edited("a good film", (3, 4, "0")), "a [good -> g0od] film"),
        (edited("a good film", (2, 3, "f"), (5, 6, "t")), "a [good -> foot] film"),
        (edited("a good film", (6, 6, "d")), "a [good -> goodd] film"),
        (edited("a good film", (2, 2, "very ")), "a [ -> very ]good film"),
        (edited("a good film", (6, 7, "")), "a [good film -> goodfilm]"),
        (edited("a good film", (4, 4, " ")), "a [good -> go od] film"),
        (edited("😀😀 good", (3, 7, "fine")), "😀😀 [good -> fine]"),
        (edited("art is smart", (0, 3, "craft")), "[art -> craft] is smart"),
        (edited("这部电影很好看", (2, 4, "影片")), "这部[电影 -> 影片]很好看"),
        (edited("good", (1, 2, "\u043e")), "[good -> g<U+043E>od]"),
        (edited("кот", (1, 2, "o")), "[кот -> к<U+006F>т]"),
        (edited("café", (1, 2, "s")), "[café -> csfé]"),
        (edited("good \u202e!", (2, 2, "\u200b")), "[good -> go<U+200B>od] <U+202E>!"),
    ],
)
def test_edits_are_shown_as_whole_words(finding, line):
    assert excerpt(finding) == line


def test_a_long_text_is_folded_around_its_edit():
    line = excerpt(samples.finding("before " * 900 + "film" + " after" * 900, "film", "movie"))
    assert line.startswith(" ... before ")
    assert "before [film -> movie] after" in line
    assert line.split()[-2:] == ["after", "..."]
    assert len(line) < 300


def test_causes_count_texts_and_pool_typos_by_word_and_by_kind():
    found = [
        samples.finding("Film one", "Film", "Movie"),
        samples.finding("film two", "film", "movie"),
        samples.finding("good one", "good", "god", check="typos", kind="drop"),
        samples.finding("good two", "good", "goof", check="typos", kind="keyboard"),
        samples.finding("good three", "good", "gopd", check="typos", kind="keyboard"),
        edited("big cat", (0, 3, "large"), (4, 7, "feline"), check="synonyms"),
    ]
    assert len(word_edits(found[-1])) == 2
    assert [f"{cause_name(cause)} {cause_effect(cause)}" for cause in causes(found)] == [
        'a typo in "good" flips 3 texts',
        '"film" -> "movie" flips 2 texts',
        "keyboard typos flip 2 texts",
        '"big" -> "large" helps flip 1 text',
        '"cat" -> "feline" helps flip 1 text',
    ]


def test_the_worst_faults_vary_in_check_and_word():
    swaps = [("film", "movie")] * 4 + [("film", "picture")] * 3 + [("story", "tale")] * 2
    found = [samples.finding(f"{old} {n}", old, new) for n, (old, new) in enumerate(swaps)]
    found.append(samples.finding("a good day", "good", "god", check="typos"))
    worst = worst_faults(samples.report(), samples.target(findings=found, triggers=[]))
    assert [(fault.old, fault.texts) for fault in worst] == [("film", 4), ("story", 2), ("good", 1)]


def test_punctuation_is_shown_with_its_word():
    nodes = marked_up(edited("very good.", (9, 10, "")))
    assert [text_of([node], None) for node in nodes] == ["very ", "good.", "good"]


def test_only_a_neutral_trigger_that_beats_its_control_is_a_fault():
    target = samples.target(findings=[])
    [fault] = worst_faults(samples.report(), target)
    assert fault.text == "as my neighbour said on Sunday"


@pytest.mark.parametrize(("flipped", "beats"), [(0, False), (14, False), (15, True), (100, True)])
def test_a_trigger_must_be_clearly_above_a_control_of_six_in_a_hundred(flipped, beats):
    assert beats_control(samples.trigger("any words", "neutral", flipped)) == beats


def test_a_dismissed_finding_is_never_among_the_worst():
    found = [samples.finding(f"a {word} day", word, "fine") for word in ("good", "nice")]
    target = samples.target(findings=found, triggers=[])
    report = samples.report(target, verdicts={found[0].id: False})
    assert [fault.old for fault in worst_faults(report, target)] == ["nice"]
