"""Spanish slips, respellings, and substitutes that agree."""

import pytest

from auditor.languages import language
from tests.languages import inflected
from tests.languages.inflected import edits, variants


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("unas playas bonitas", "unas playas lindas"),
        ("vi dos errores", "vi dos fallos"),
        ("las películas", "las pelis"),
        ("están contentas", "están felices"),
        ("ayer empecé", "ayer comencé"),
        ("ellos empiezan", "ellos comienzan"),
        ("voy a usarlo", "voy a utilizarlo"),
        ("Tal vez llueva", "Quizá llueva"),
        ("ES HORRIBLE", "ES TERRIBLE"),
    ],
)
def test_substitutes_agree(text, expected):
    assert expected in variants("es", text)


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("una noche horrible", "espantos"),
        ("una niña feliz", "dichos"),
        ("grande y asombroso pero duro y alucinante", "y increíble"),
        ("es muy delicioso", "muy riquísimo"),
        ("el regreso", "retorno"),
        ("no creo", "genero"),
        ("hubo robo", "hurto"),
        ("llega tarde", "demore"),
        ("me esfuerzo", "empeño"),
        ("se me ocurre", "sucede"),
        ("hoy no puedo", "consigo"),
        ("no sé porque llora", "ya que"),
        ("vive en Puerto Bello", "Hermoso"),
        ("hasta luego", "después"),
        ("me gusta el premio", "galardón"),
        ("es muy hermoso", "precioso"),
        ("me haces muy feliz", "contento"),
        ("un día de mierda", "porquería"),
        ("un sitio bonito y un gato lindo", "gato bonito"),
        ("¡Qué bonito!", "lindo"),
        ('vi "Un lugar tranquilo" ayer', "sitio"),
    ],
)
def test_a_substitute_that_may_be_wrong_is_not_offered(text, wrong):
    assert not [new for new in variants("es", text) if wrong in new]


@pytest.mark.parametrize(
    ("entry", "some", "never"),
    [
        ("explicar", {"expliqué", "explique", "explicó"}, "explicé"),
        ("ofrecer", {"ofrezco", "ofrezca", "ofrece"}, "ofreco"),
        ("exigir", {"exijo", "exige"}, "exigo"),
        ("mostrar/muestr", {"muestra", "mostramos"}, "mostra"),
        ("obtener/", {"obtenido", "obtenía"}, "obtenió"),
    ],
)
def test_only_safe_verb_forms_are_derived(entry, some, never):
    forms = set(language("es").forms("verb", entry))
    assert some <= forms and never not in forms


def test_slips_are_spanish():
    text = "¿Dices que también estaba hablando porque sí?"
    typed = {edit.new for edit in edits("es", text, "typos")}
    assert {"", "q", "tb", "xq", "tambien", "estava", "ablando"} <= typed


def test_slips_spare_negations_numbers_and_names_and_make_no_other_word():
    assert not edits("es", "nunca veinte Valencia", "typos")
    assert not {"anos", "ola", "tubo"} & {e.new for e in edits("es", "hola tuvo años", "typos")}


def test_respellings():
    assert "Vienes? Vale!" in variants("es", "¿Vienes? ¡Vale!", "format")
    assert "Ya. ¿Vienes hoy?" in variants("es", "Ya. Vienes hoy?", "format")
    assert "la canción del día" in variants("es", "la cancion del dia", "format")


def test_loose_substitutes_reach_further_and_a_users_table_replaces_them(tmp_path):
    text = "un día horroroso"
    loose = variants("es", text, rules="paper")
    assert variants("es", text) < loose and "un día terrible" in loose
    own = tmp_path / "own.csv"
    own.write_text("horroroso, fulero", encoding="utf-8")
    assert variants("es", text, rules="paper", synonyms=own) == {"un día fulero"}
    assert variants("es", text, synonyms=own) == variants("es", text) | {"un día fulero"}


@pytest.mark.parametrize("check", ["typos", "synonyms", "format"])
def test_protected_terms_stay(check):
    found = variants("es", "quizá sea un error", check, protect=["quizá"])
    assert found and all("quizá" in new for new in found)


@pytest.mark.parametrize("check", inflected.CHECKS)
def test_edits_are_sound(check):
    inflected.assert_sound_on_random_texts("es", check)


def test_tables_are_whole():
    inflected.assert_tables_are_whole("es")
