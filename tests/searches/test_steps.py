import pytest

from auditor.edits import Edit
from auditor.inference import names
from auditor.searches.published.steps import phrase_similarities


@pytest.mark.parametrize(
    "text", ["film", "film buffs agree", "a good film", "so " * 300 + "a good film, really"]
)
def test_a_near_substitute_is_closer_wherever_the_word_stands(text):
    start = text.index("film")
    options = tuple(Edit(start, start + 4, new, "synonym", 1) for new in ("movie", "spleen"))
    near, far = phrase_similarities(text, options, names.ENCODER)
    assert 1 > near > far + 0.1
