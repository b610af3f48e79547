"""A chat model as a writer of free text, behind an OpenAI-style completions endpoint."""

from collections.abc import Mapping
from typing import Any, Self

from auditor.connectors.base import Answer, Options, SetupError
from auditor.connectors.chat import ChatEndpoint, first_choice
from auditor.connectors.endpoint import Bodies
from auditor.connectors.settings import CommonSettings, read_settings

_DEFAULTS = {"concurrency": 8, "timeout_seconds": 180.0}
"""A writer's replies are far longer than a classifier's."""


class Completion(Answer):
    """The words stay out of the label, which messages and the state folder may hold."""

    content: str

    @classmethod
    def of(cls, content: str) -> Self:
        completion = cls("written")
        completion.content = content
        return completion


class ChatWriter(ChatEndpoint):
    """A query's `context` is the system message, and its `text` the user's."""

    def messages(self) -> Bodies:
        return {"system": "{context}", "user": "{text}"}, None

    def items(self, reply: Any, count: int) -> list[Any]:
        return [Completion.of(first_choice(reply)[1] or "")]


def connect_writer(table: Mapping[str, object]) -> ChatWriter:
    """From the keys of the chat preset. Nothing is sent. Raises SetupError."""
    own = {"preset": "chat", **_DEFAULTS, **table}
    shared = {key: own.pop(key) for key in CommonSettings.model_fields if key in own}
    common = read_settings(CommonSettings, shared)
    if own["preset"] != "chat" or not (url := common.meant("")):
        raise SetupError('it must be a chat endpoint, with a "url" and a "model".')
    for key in own.keys() & {"prompt", "body", "pair_body", "label_path", "score_path"}:
        raise SetupError(f'a writer has its own prompts and replies, so takes no "{key}".')
    writer = ChatWriter(url, Options(config=own))
    writer.facts = common.applied_to(writer.facts, None, one_label=False)
    return writer
