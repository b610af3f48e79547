"""The cloud services take their language from the data."""

import asyncio

import pytest

from auditor.cli import main
from auditor.connectors.base import Refusal, RefusedError, SetupError
from auditor.reports import write_report
from tests.connectors.test_clouds import ONE, aborting, answering
from tests.reports import samples


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize(
    ("languages", "config", "told"),
    [
        ((), {}, "en"),
        (("zh",), {}, "zh"),
        (("ru",), {"language": "es"}, "es"),
        (("es", "ru"), {}, ""),
        (("und",), {}, ""),
    ],
)
async def test_google_is_told_the_language(target, google, version, languages, config, told):
    connector = target("google", languages=languages, api_version=version, **config)
    await connector.classify(ONE)
    assert google.languages == [told]
    assert connector.facts.details["language"] == (told or "detected by Google in each text")


async def test_the_language_is_part_of_the_identity(target, google, aliyun):
    for spec, other in [("google", "zh"), ("aliyun", "th")]:
        english = target(spec, languages=("en",)).facts.identity
        assert english == target(spec).facts.identity and "'language': 'en'" in english
        assert english != target(spec, languages=(other,)).facts.identity


async def test_a_text_that_google_takes_for_an_unknown_language_is_only_refused(target, google):
    google.faults.append(answering(document_sentiment={"score": 0.9}, language_supported=False))
    google.faults.append(aborting("INVALID_ARGUMENT", "The language gl is not supported"))
    connector = target("google", languages=("es", "en"))
    assert isinstance((await connector.classify(ONE))[0], Refusal)
    with pytest.raises(RefusedError):
        await connector.classify(ONE)


@pytest.mark.parametrize(
    ("spec", "languages", "config", "told"),
    [
        ("aliyun", ("th", "en"), {}, "th"),
        ("aliyun", ("und",), {}, "en"),
        ("aliyun", ("id",), {"language": "ms"}, "ms"),
        ("aliyun:zh", ("zh", "en"), {}, None),
    ],
)
async def test_aliyun_is_told_the_language(target, aliyun, spec, languages, config, told):
    await target(spec, languages=languages, **config).classify(ONE)
    assert aliyun.languages == [told]


@pytest.mark.parametrize(
    ("spec", "language", "fix"),
    [
        ("aliyun", "zh", "Use aliyun:zh,"),
        ("aliyun:zh", "th", "Use aliyun,"),
        ("aliyun", "de", "Use another target,"),
        ("google", "ru", "best_effort"),
        ("google:classify", "th", "best_effort"),
    ],
)
async def test_a_language_that_cannot_be_read_names_the_fix(
    target, google, aliyun, spec, language, fix
):
    with pytest.raises(SetupError, match=fix):
        target(spec, languages=(language,))
    assert google.requests == aliyun.requests == 0


async def test_best_effort_takes_any_language(target, google):
    assert target("google", languages=("ru",), best_effort=True).facts.details["language"] == "ru"


async def test_replay_uses_the_language_of_the_report(google, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = samples.report(samples.target(findings=[samples.finding("a film", "film", "movie")]))
    report.dataset.languages = ["es"]
    write_report(report, "saved")
    await asyncio.to_thread(main, ["replay", "saved", "--target", "google"])
    assert set(google.languages) == {"es"}
