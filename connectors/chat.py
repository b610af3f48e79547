"""A chat model as classifier, behind an OpenAI-style completions endpoint."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from math import exp
from typing import Any

from auditor.connectors.base import Answer, Options, Refusal, SetupError, UnreadableReplyError
from auditor.connectors.endpoint import Bodies, EndpointConnector, EndpointSettings, field
from auditor.connectors.replies import read_score
from auditor.connectors.transport import Response

_TEMPERATURE = re.compile(rb"""['"`]temperature\\?['"`]""")
_UNSUPPORTED = re.compile(rb"unsupported|not support|deprecated|may only be", re.IGNORECASE)


class ChatSettings(EndpointSettings):
    model: str
    prompt: str | None = None
    """The system message; or, if it holds {text}, the user's message."""
    parameters: dict[str, Any] = {}
    omit: tuple[str, ...] = ()
    """Parameters to leave out, since TOML has no null."""


class ChatEndpoint(EndpointConnector[ChatSettings]):
    """The protocol, whatever the model is asked."""

    settings_type = ChatSettings

    @abstractmethod
    def messages(self) -> Bodies:
        """The template of each role's message, for single texts and, or None, for pairs."""

    def bodies(self) -> Bodies:
        return self._with({"temperature": 0})

    def bodies_wanted(self, reply: Response, count: int) -> Bodies | None:
        # Reasoning models take no temperature but their own.
        rejected = reply.status in (400, 422) and not self._transport.succeeded
        if rejected and _TEMPERATURE.search(reply.body) and _UNSUPPORTED.search(reply.body):
            return self._with({})
        return None

    def _with(self, defaults: dict[str, Any]) -> Bodies:
        parameters, (single, pair) = defaults | self.settings.parameters, self.messages()
        return self._request(parameters, **single), pair and self._request(parameters, **pair)

    def _request(self, parameters: dict[str, Any], **said: str) -> dict[str, Any]:
        messages = [{"role": role, "content": content} for role, content in said.items()]
        fixed = {"model": self.settings.model, "messages": messages}
        return {k: v for k, v in parameters.items() if k not in self.settings.omit} | fixed


def first_choice(reply: Any) -> tuple[Any, str | None]:
    """The choice, and its words if it has any."""
    choices = field(reply, "choices", list)
    if not choices:
        raise UnreadableReplyError("the reply has no choices")
    content = field(choices[0], "message", dict).get("content")
    return choices[0], content if isinstance(content, str) else None


class Chat(ChatEndpoint):
    def __init__(self, url: str, options: Options) -> None:
        if len(options.data_labels) < 2:
            raise SetupError('a chat model needs its classes: labels = ["negative", "positive"].')
        super().__init__(url, options)
        if self.settings.wants_threshold:
            raise SetupError("a chat model gives a label, and takes no threshold.")
        labels = options.data_labels
        self.facts = replace(self.facts, labels=labels, identity=f"{self.facts.identity} {labels}")

    def messages(self) -> Bodies:
        prompt = self.settings.prompt or (
            "Classify the user's text. Reply with exactly one of these labels and nothing else: "
            + ", ".join(self.data_labels)
        )
        if "{text}" in prompt:
            return {"user": prompt}, None
        pair = "First text: {context}\nSecond text: {text}"
        return {"system": prompt, "user": "{text}"}, {"system": prompt, "user": pair}

    def items(self, reply: Any, count: int) -> list[Any]:
        choice, content = first_choice(reply)
        label = None if content is None else named_label(content, self.data_labels)
        if label is None:
            return [Refusal(f"the model's reply is not one of {', '.join(self.data_labels)}")]
        return [Answer(label, _first_token_scores(choice, label, self.data_labels))]


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|(?<!\w)[-+](?=\d)", text.casefold()))


def named_label(content: str, labels: Sequence[str]) -> str | None:
    """The label that a reply gives, alone or as its opening words or after "Label:".

    A label inside a sentence does not count: "not positive" must never be read as a flip.
    """
    content = content.rpartition("</think>")[2].strip().removeprefix("```json")
    by_words = {_words(label): label for label in labels}
    opening = re.split(r"\n|[.!](?:\s|$)|\",", content.strip(" \n`{"), maxsplit=1)[0]
    for candidate in (content, opening, opening.partition(":")[2]):
        if _words(candidate) and _words(candidate) in by_words:
            return by_words[_words(candidate)]
    return None


def _first_token_scores(choice: Any, label: str, labels: Sequence[str]) -> dict[str, float] | None:
    """Probabilities from the first token's alternatives, where that token decides the label."""
    try:
        alternatives = choice["logprobs"]["content"][0]["top_logprobs"]
        tokens = [(_words(entry["token"]), entry["logprob"]) for entry in alternatives]
    except (LookupError, TypeError, AttributeError):
        return None
    weights = dict.fromkeys(labels, 0.0)
    for token, logprob in tokens:
        begun = [name for name in labels if token and _words(name).startswith(token)]
        if len(begun) == 1:
            weights[begun[0]] += exp(min(read_score(logprob), 0))
    total = sum(weights.values())
    if total < 0.5 or weights[label] < max(weights.values()):
        return None
    return {name: weight / total for name, weight in weights.items()}
