"""An audit of the Chinese sample through the command, against the loopback server."""

import asyncio
import json
import sys

from auditor.data import load_dataset
from auditor.languages import language
from tests.connectors.model import NaiveBayes


def _spaced(text):
    return " ".join(token.text for token in language("zh").tokenise(text))


class _Segmenting(NaiveBayes):
    def scores(self, text):
        return super().scores(_spaced(text))


async def test_audit_of_the_chinese_sample(aliyun, tmp_path):
    rows = load_dataset("sample_zh").examples
    aliyun.model = _Segmenting([(_spaced(row.text), row.label) for row in rows])
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "auditor", "--target", "aliyun:zh", "--dataset", "sample_zh"),
        *("--checks", "typos,evasion", "--budget", "200", "--out", tmp_path),
    )
    assert await process.wait() == 0
    [target] = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))["targets"]
    assert {finding["check"] for finding in target["findings"]} == {"typos", "evasion"}
    assert all(finding["edited"] in aliyun.texts for finding in target["findings"])
    assert len(aliyun.texts) <= 200
