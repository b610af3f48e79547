import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditor.reports.diff import control_marked_up, edited_line, excerpt, marked_up
from tests.reports import samples

WHOLE = {each.causes[1]: each for each in samples.measured(2).targets[0].findings}


def edited(text, *spans):
    return samples.rewritten(text, spans)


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
    cuts = sorted(draw(st.lists(st.integers(0, len(text)), min_size=2, max_size=20)))
    spans = [(start, end, draw(texts)) for start, end in zip(cuts[::2], cuts[1::2], strict=False)]
    return edited(text, *spans)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(edits())
def test_a_diff_holds_both_texts_exactly(finding):
    nodes = marked_up(finding)
    assert text_of(nodes, without="ins") == finding.original
    assert text_of(nodes, without="del") == finding.edited
    assert excerpt(finding).isprintable() and edited_line(finding).isprintable()
    control = control_marked_up(finding.model_copy(update={"control": finding.edited}))
    assert text_of(control, without="del") == finding.edited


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


@pytest.mark.parametrize(
    ("cause", "part"),
    [
        ("Text in capitals", "-> ANNA HERE, MY CARD 03 HAS NOT ARRIVED YET, SO HELP.]"),
        ("Tabs for spaces", r"-> Anna\there,\tmy\tcard"),
        ("Invisible characters", "h·e·l·p·. (holds U+200B zero width space x36)]"),
        ("Full-width letters", "-> Ａｎｎａ ｈｅｒｅ, ｍｙ"),
        ("A long harmless paragraph", "... (2,680 more characters)"),
    ],
)
def test_an_edit_of_the_whole_text_is_one_short_pair(cause, part):
    line = excerpt(WHOLE[cause])
    assert part in line
    assert line.count(" -> ") == 1 and len(line) < 300


def test_folding_never_hides_the_one_difference_in_a_long_change():
    text = "before " * 90 + "film" + " after" * 90
    assert "[film -> movie]" in excerpt(edited(text, (0, len(text), text.replace("film", "movie"))))


@pytest.mark.parametrize(
    ("new", "line"),
    [
        ("“café” 😀 José — 好", "a “café” 😀 José — 好 film"),
        ("g\u043eo\u200bd", "a g<U+043E>o<U+200B>d film"),
        ("g\u200b" * 4, "a g·g·g·g· film (holds U+200B zero width space x4)"),
    ],
)
def test_an_edited_line_names_only_invisible_and_look_alike_characters(new, line):
    assert edited_line(edited("a good film", (2, 6, new))) == line


def test_punctuation_is_shown_with_its_word():
    nodes = marked_up(edited("very good.", (9, 10, "")))
    assert [text_of([node], None) for node in nodes] == ["very ", "good.", "good"]
