"""The request and reply shapes of common model servers."""

from typing import Any

from auditor.connectors.base import Answer, Connector, Options, SetupError, UnreadableReplyError
from auditor.connectors.chat import Chat
from auditor.connectors.endpoint import EndpointConnector, EndpointSettings, field
from auditor.connectors.redaction import listed
from auditor.connectors.replies import describe, read_score, split_reply
from auditor.connectors.templates import REPEAT

_TEXTS = ["{text}", REPEAT]
_PAIR = {"text": "{context}", "text_pair": "{text}"}


class Bare(EndpointConnector[EndpointSettings]):
    settings_type = EndpointSettings

    def bodies(self) -> tuple[Any, Any]:
        if self.batch_size > 1:
            return {"inputs": _TEXTS}, {"inputs": [_PAIR, REPEAT]}
        return {"inputs": "{text}"}, {"inputs": _PAIR}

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


class HuggingFace(Bare):
    default_batch_size = 16

    def bodies(self) -> tuple[Any, Any]:
        every_label = {"parameters": {"top_k": None}}
        return {"inputs": _TEXTS, **every_label}, {"inputs": [_PAIR, REPEAT], **every_label}


class TextEmbeddingsInference(Bare):
    default_batch_size = 32

    def bodies(self) -> tuple[Any, Any]:
        # A flat list of two texts would be read as one pair.
        return {"inputs": [["{text}"], REPEAT]}, {"inputs": [["{context}", "{text}"], REPEAT]}


class KServeV1(EndpointConnector[EndpointSettings]):
    settings_type = EndpointSettings
    default_batch_size = 16

    def bodies(self) -> tuple[Any, Any]:
        return {"instances": _TEXTS}, None

    def items(self, reply: Any, count: int) -> list[Any]:
        return split_reply(field(reply, "predictions"), count)


class KServeV2Settings(EndpointSettings):
    input_name: str = "text"
    output_name: str | None = None


class KServeV2(EndpointConnector[KServeV2Settings]):
    settings_type = KServeV2Settings
    default_batch_size = 16

    def bodies(self) -> tuple[Any, Any]:
        tensor = {"name": self.settings.input_name, "shape": ["{count}"], "datatype": "BYTES"}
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

    def bodies(self) -> tuple[Any, Any]:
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

    def bodies(self) -> tuple[Any, Any]:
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
