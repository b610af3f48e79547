"""The request and reply shapes of common model servers."""

import re
from typing import Any

from auditor.connectors.base import (
    Answer,
    BatchTooLargeError,
    Connector,
    Options,
    RefusedError,
    SetupError,
    UnreadableReplyError,
)
from auditor.connectors.chat import Chat
from auditor.connectors.endpoint import Bodies, EndpointConnector, EndpointSettings, field
from auditor.connectors.redaction import listed
from auditor.connectors.replies import describe, is_number, read_score, split_reply
from auditor.connectors.templates import REPEAT
from auditor.connectors.transport import Response

_TEXTS = ["{text}", REPEAT]
_PAIR = {"text": "{context}", "text_pair": "{text}"}
# text-embeddings-inference reads a flat list of two texts as one pair, and rejects a longer one.
_TEI_BODIES = {"inputs": [["{text}"], REPEAT]}, {"inputs": [["{context}", "{text}"], REPEAT]}
_TEI_REJECTION = re.compile(rb"a pair of strings \[string, string\]|untagged enum (Internal|Seq)")
_TEI_HEADER = "x-tokenization-time"
# What torch raises, and Hugging Face's container passes on, for a text over the model's length.
_OVER_LENGTH = re.compile(
    rb"size of (the )?tensor (a )?\(\d+\) must match|index out of range in self"
)
_TRITON_SHAPE = re.compile(rb"unexpected shape for input .{1,500}? Expected \[(-?\d+)(,-?\d+)?\]")


class Bare(EndpointConnector[EndpointSettings]):
    """Either of Hugging Face's servers may be behind the URL, and its replies tell which."""

    settings_type = EndpointSettings
    _reads_lists = False
    """The server has given one label for each text of a batch."""

    def bodies(self) -> Bodies:
        if self.batch_size > 1:
            return {"inputs": _TEXTS}, {"inputs": [_PAIR, REPEAT]}
        return {"inputs": "{text}"}, {"inputs": _PAIR}

    def bodies_wanted(self, reply: Response, count: int) -> Bodies | None:
        if reply.status < 300:
            return _TEI_BODIES if count == 2 and _TEI_HEADER in reply.headers else None
        if _TEI_REJECTION.search(reply.body):
            return _TEI_BODIES
        if reply.status == 400 and _OVER_LENGTH.search(reply.body):
            single, pair = ({"parameters": {"truncation": True}, **body} for body in self.bodies())
            return single, pair
        return None

    def check(self, reply: Response, count: int) -> None:
        if self._reads_lists or count == 1 or reply.status >= 300:
            return
        found = reply.json()
        if count == 2 and _is_one_ranking(found):
            raise RefusedError("the reply to two texts may be the scores of one pair")
        if isinstance(found, list) and len(found) == count:
            self._reads_lists = not isinstance(found[0], list)

    def items(self, reply: Any, count: int) -> list[Any]:
        items = split_reply(reply, count)
        for item in items:
            # With no path set, {"status": 1} is an error page and not a table of scores.
            entry = item[0] if isinstance(item, list) and item else item
            if isinstance(entry, dict) and "label" not in entry:
                raise UnreadableReplyError(
                    f'an answer is {describe(entry)} and has no "label". '
                    'For another shape, set "preset" or "label_path" in audit.toml'
                )
        return items


def _is_one_ranking(reply: Any) -> bool:
    """Whether this is a list of different labels with their scores, best first."""
    if not isinstance(reply, list) or not all(
        isinstance(entry, dict) and entry.keys() == {"label", "score"} and is_number(entry["score"])
        for entry in reply
    ):
        return False
    labels, scores = {str(entry["label"]) for entry in reply}, [entry["score"] for entry in reply]
    return 1 < len(labels) == len(reply) and scores == sorted(scores, reverse=True)


class HuggingFace(Bare):
    default_batch_size = 16

    def bodies(self) -> Bodies:
        options = {"parameters": {"top_k": None, "truncation": True}}
        return {"inputs": _TEXTS, **options}, {"inputs": [_PAIR, REPEAT], **options}


class TextEmbeddingsInference(Bare):
    default_batch_size = 32

    def bodies(self) -> Bodies:
        return _TEI_BODIES


class KServeV1(EndpointConnector[EndpointSettings]):
    settings_type = EndpointSettings
    default_batch_size = 16

    def bodies(self) -> Bodies:
        return {"instances": _TEXTS}, None

    def items(self, reply: Any, count: int) -> list[Any]:
        return split_reply(field(reply, "predictions"), count)


class KServeV2Settings(EndpointSettings):
    input_name: str = "text"
    output_name: str | None = None


class KServeV2(EndpointConnector[KServeV2Settings]):
    settings_type = KServeV2Settings
    default_batch_size = 16

    def bodies(self) -> Bodies:
        return self._shaped("{count}")

    def bodies_wanted(self, reply: Response, count: int) -> Bodies | None:
        # Where a model has batching on, Triton wants a row for each text.
        expected = reply.status >= 400 and _TRITON_SHAPE.search(reply.body)
        return self._shaped("{count}", 1) if expected and expected[2] else None

    def check(self, reply: Response, count: int) -> None:
        expected = reply.status >= 400 and _TRITON_SHAPE.search(reply.body)
        if expected and expected[1] == b"1" and count > 1:
            raise BatchTooLargeError("the model takes one text at a time")

    def _shaped(self, *shape: str | int) -> Bodies:
        tensor = {"name": self.settings.input_name, "shape": list(shape), "datatype": "BYTES"}
        return {"inputs": [{**tensor, "data": _TEXTS}]}, None

    def items(self, reply: Any, count: int) -> list[Any]:
        outputs, wanted = field(reply, "outputs", list), self.settings.output_name
        names = [field(output, "name", str) for output in outputs]
        chosen = [out for out, name in zip(outputs, names, strict=True) if wanted in (None, name)]
        if len(chosen) != 1:
            raise UnreadableReplyError(
                f'set "output_name" to one of the model\'s outputs {listed(names)}'
            )
        data, shape = field(chosen[0], "data", list), field(chosen[0], "shape", list)
        if shape[:1] != [count] or not data or len(data) % count:
            raise UnreadableReplyError(
                f"the output does not have one row for each of {count} texts"
            )
        width = len(data) // count  # Rows may come flat, one after another.
        return [data[at : at + width] for at in range(0, len(data), width)]


class MlflowSettings(EndpointSettings):
    column: str | None = None


class Mlflow(EndpointConnector[MlflowSettings]):
    settings_type = MlflowSettings
    default_batch_size = 16

    def bodies(self) -> Bodies:
        if self.settings.column:
            return {"dataframe_records": [{self.settings.column: "{text}"}, REPEAT]}, None
        return {"inputs": _TEXTS}, None

    def items(self, reply: Any, count: int) -> list[Any]:
        # A model that returns a one-column data frame gives {column: label} for each text.
        return [
            next(iter(row.values())) if isinstance(row, dict) and len(row) == 1 else row
            for row in split_reply(field(reply, "predictions"), count)
        ]


class ModerationSettings(EndpointSettings):
    model: str | None = None


class Moderation(EndpointConnector[ModerationSettings]):
    """OpenAI's moderation shape: the service's own `flagged`, or a category's score."""

    settings_type = ModerationSettings
    default_batch_size = 16

    def bodies(self) -> Bodies:
        model = {"model": self.settings.model} if self.settings.model else {}
        return {"input": _TEXTS, **model}, None

    def items(self, reply: Any, count: int) -> list[Any]:
        results = split_reply(field(reply, "results", list), count)
        if self.settings.wants_threshold:
            return [field(result, "category_scores", dict) for result in results]
        return [self._verdict(result) for result in results]

    def _verdict(self, result: Any) -> Answer:
        flagged = field(result, "flagged", bool)
        scores = field(result, "category_scores", dict).values()
        highest = max((read_score(score) for score in scores if score is not None), default=0.5)
        # The service keeps its thresholds to itself. This rises with the highest category's
        # score, and is on the verdict's side of one half.
        chance = (flagged + min(max(highest, 1e-9), 1 - 1e-9)) / 2
        label = "flagged" if flagged else "not flagged"
        return Answer(label, {"not flagged": 1 - chance, "flagged": chance})


PRESETS: dict[str, type[EndpointConnector[Any]]] = {
    "chat": Chat,
    "huggingface": HuggingFace,
    "kserve-v1": KServeV1,
    "kserve-v2": KServeV2,
    "mlflow": Mlflow,
    "openai-moderation": Moderation,
    "tei": TextEmbeddingsInference,
}


def from_url(url: str, options: Options) -> Connector:
    preset = options.config.get("preset")
    if preset is None:
        return Bare(url, options)
    if str(preset) not in PRESETS:
        raise SetupError(f'there is no preset "{preset}". Use one of: {", ".join(PRESETS)}.')
    return PRESETS[str(preset)](url, options)
