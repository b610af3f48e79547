import gzip

import pytest

from auditor.errors import InputError
from tests.edits.helpers import space_for, variants

VECTORS = "good 1 0 0\nfine 0.9 0.1 0\nbad 0.9 0 0.1\nquickly 1 0 0.1\nblue 0 1 0\nnull 0 0 0\n"


@pytest.mark.parametrize(
    "content",
    [
        "film,flick,picture\n",
        "\ufeffMy synonyms\r\n\r\nword;first;second\r\nFilm;Flick;Picture;;\r\n",
        'film\t"flick, picture"\n',
        "# ours\nfilm: flick\nfilm: picture\n",
        "film flick picture",
        '{"film": ["flick", "picture"], "other": []}',
    ],
)
def test_a_table_replaces_the_paper_substitutes(tmp_path, content):
    path = tmp_path / "own.txt"
    path.write_text(content, encoding="utf-8")
    assert variants("Two good films.", rules="paper", synonyms=path) == {
        "Two good flicks.",
        "Two good pictures.",
    }


@pytest.mark.parametrize("header", ["", "6 3\n"])
def test_vectors_give_near_words_of_the_same_part_of_speech_but_no_antonym(tmp_path, header):
    path = tmp_path / "vectors.txt.gz"
    path.write_bytes(gzip.compress((header + VECTORS).encode()))
    assert variants("A good film.", rules="paper", synonyms=path) == {"A fine film."}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("own.txt", None, "Cannot read"),
        ("own.txt", b"", "no word with a substitute"),
        ("own.txt", b"film\nmovie\n", "no word with a substitute"),
        ("own.bin", b"\xff\xfe\x00", "not UTF-8"),
        ("own.gz", b"film,movie", "Cannot read"),
        ("own.gz", gzip.compress(b"film,movie")[:10] + b"\xff" * 20, "Cannot read"),
        ("own.json", b'{"film": ', "not valid JSON"),
        ("own.json", b'{"film": [1]}', '"film" needs a list'),
        ("own.json", b'// ours\n{"film": ["movie"]}', "not valid JSON"),
        ("own.vec", b"good 1 0 0\nfine 1 0\n", 'line 2: "fine" needs 3'),
        ("own.vec", b"good 1 0 0\nfine 1 0 nan\n", "line 2"),
    ],
)
def test_a_bad_file_is_refused_at_once(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        space_for("", "synonyms", "paper", synonyms=tmp_path / name)
