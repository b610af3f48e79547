"""`allennlp:URL`: a model behind `allennlp serve`."""

import re
from dataclasses import replace
from typing import Any

from auditor.connectors.allen import InputKeys
from auditor.connectors.base import Options, SetupError
from auditor.connectors.endpoint import EndpointConnector, EndpointSettings, field
from auditor.connectors.redaction import redact
from auditor.connectors.replies import read_score, split_reply
from auditor.connectors.templates import REPEAT


class ServerSettings(EndpointSettings, InputKeys):
    pass


class AllenServer(EndpointConnector[ServerSettings]):
    settings_type = ServerSettings
    default_batch_size = 16

    def __init__(self, url: str, options: Options) -> None:
        batch_url = re.sub(r"(/predict|/predict_batch)?/?(?=\?|$)", "/predict_batch", url, count=1)
        super().__init__(batch_url, options)
        self.facts = replace(self.facts, name=redact(f"allennlp:{url}"))

    def bodies(self) -> tuple[Any, Any]:
        return [self.settings.input("{text}", "{context}"), REPEAT], None

    def items(self, reply: Any, count: int) -> list[Any]:
        return [self._item(output) for output in split_reply(reply, count)]

    def _item(self, output: Any) -> Any:
        label = field(output, "label")
        probs = [read_score(prob) for prob in output.get("probs") or ()]
        # `probs` has no names. The top one is the label's; the owner's order names the rest.
        names = self.facts.labels or ()
        if probs and len(names) == len(probs) and not self.settings.wants_threshold:
            if dict(zip(names, probs, strict=True)).get(str(label)) != max(probs):
                raise SetupError(
                    f'"labels" of {self.facts.name} are not in the order of the archive\'s '
                    "vocabulary/labels.txt. Put them in that order."
                )
            return probs
        return {"label": label, "score": max(probs, default=None)}
