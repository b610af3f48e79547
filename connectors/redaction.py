"""Keeping secrets, and users' texts, out of names, identities and messages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from urllib.parse import unquote, unquote_plus

from auditor.connectors.base import ConnectorError, Query

MASK = "***"

_URL = re.compile(
    r"(?P<start>(?:[\w=-]+:)*?[\w=-]+://|https?:/)?"
    # Where no port follows the colon, a password holds an unescaped / ? or #.
    r"(?:(?P<user>[^/?#]*|[^/?#:\[]*:(?!\d*[/?#])(?:[^?]*|[^@]*))@)?"
    r"(?P<host>[^/?#]*)(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?.*",
    re.DOTALL,
)
_CREDENTIAL = re.compile(
    r"(key|token|secret|password|passwd|pwd|credentials?|signature|cookie|session|jwt)([-_]?id)?$"
    r"|(^|[-_])(auth|authorization|pass|sig)$|^code$",
    re.IGNORECASE,
)
_MODEL = re.compile(r"model|version|deployment|project|label", re.IGNORECASE)
_KEY_PREFIX = re.compile(r"(sk|pk|hf|ghp|glpat|xox.|tok|key)[-_]|.*(secret|passw|token[-_=])", re.I)
_BEFORE_KEY = re.compile(r"(api[-_]?)?keys?|tokens?|secrets?|auth|(web)?hooks?", re.IGNORECASE)
# In any text, so they give nothing away, and a message makes no sense without them.
_GLUE = re.compile(r"a|an|the|is|are|be|has|no|not|of|to|in|for|and|or|must|can|too|than", re.I)
_ECHO = re.compile(rf"\0(?:(?:[^\w\0]|_|\b(?:{_GLUE.pattern})\b)*\0)*", re.I)


def is_credential(name: str) -> bool:
    """Whether a header, parameter or variable says who asks rather than which model answers."""
    return bool(_CREDENTIAL.search(name)) and not _MODEL.search(name)


def digest(value: str) -> str:
    return sha256(value.encode(errors="replace")).hexdigest()


def _looks_random(value: str) -> bool:
    for run in re.findall(r"[^\W_]+", value):
        mixed = not (run.isalpha() and (run.islower() or run.istitle()))
        turns = len(re.findall(r"\d\D|[a-z][A-Z]", run))
        if len(run) >= 20 or (len(run) >= 12 and mixed) or turns >= 2:
            return True
    return False


class SplitUrl:
    """A URL, however malformed, taken apart into what may be shown and what may not."""

    def __init__(self, url: str) -> None:
        parts = _URL.fullmatch(url)
        assert parts is not None
        self.secrets = [unquote(part) for part in (parts["user"] or "").split(":") if part]
        telling: list[str] = []
        segments, previous = [], ""
        for segment in parts["path"].split("/"):
            plain = unquote(segment)
            if plain and (
                _looks_random(plain) or _KEY_PREFIX.match(plain) or _BEFORE_KEY.fullmatch(previous)
            ):
                self.secrets.append(plain)
                telling.append(plain)
                segment = MASK
            segments.append(segment)
            previous = plain
        fields = []
        for field in filter(None, (parts["query"] or "").split("&")):
            key, equals, value = field.partition("=")
            self.secrets.append(unquote_plus(value if equals else key))
            # A padded Base64 key on its own reads as a name with no value.
            named = value.strip("=") and not _looks_random(key)
            fields.append(f"{key}={MASK}" if named else MASK)
            if not is_credential(key):
                telling.append(field)
        query = "?" + "&".join(fields) if fields else ""
        self.shown = (parts["start"] or "") + parts["host"] + "/".join(segments) + query
        # A hidden part may choose the model, so only what is named a credential is left out.
        hidden = digest("\n".join(telling)) if telling else ""
        self.identity = f"{self.shown} {hidden}"
        self.name = f"{self.shown}#{hidden[:4]}" if hidden else self.shown


def is_url(word: str) -> bool:
    """Also one without its scheme, or with a slash lost to a path."""
    return bool(re.search(r"://|https?:/|\?.*=|:.*@|^[\w.-]+:\d+/", word))


def redact(spec: str) -> str:
    """A target's spec, or any command-line argument, with the secrets of a URL hidden.

    For a URL this is the target's name, and a name is returned as it is.
    """
    if not is_url(spec):
        return spec
    split = SplitUrl(spec)
    return spec if re.fullmatch(re.escape(split.shown) + r"(#[0-9a-f]{4})?", spec) else split.name


def redact_message(message: str) -> str:
    """A message with the secrets of every URL in it hidden."""

    def hide(found: re.Match[str]) -> str:
        word = found[0].rstrip("'\")]},.:;")
        # What has been redacted may have a limit after it, which is no part of its query.
        name = re.sub(r"(?<=\*\*\*)(#[0-9a-f]{4})?[,=][^&@]*$", "", word)
        return found[0] if redact(name) == name else redact(word) + found[0][len(word) :]

    return re.sub(r"(?:\b\w[\w+-]{1,20}://|\bhttps?:/)\S+", hide, message)


def texts_of(queries: Iterable[Query]) -> list[str]:
    return [part for query in queries for part in query if part]


def scrub(message: str, private: Iterable[str]) -> str:
    """One short line of another program's message, less every word found in `private`.

    An echo may be cut, escaped or recased, so words are compared and not whole strings.
    """
    hidden = " ".join(private).casefold()
    words = set(re.findall(r"[^\W_]+", hidden))
    plain = re.sub(r"\\+[nrt]", " ", unquote(message[:1000]))
    plain = re.sub(r"\\+[uUx][0-9a-fA-F]+", "é", plain)  # So its word counts as not ASCII.

    def mask(found: re.Match[str]) -> str:
        word = found[0].casefold()
        if _GLUE.fullmatch(word):
            return found[0]
        echoed = word in words or (len(word) >= 4 and word in hidden)
        random = not found[0].isalpha() and _looks_random(found[0])
        return "\0" if echoed or random or not word.isascii() or len(word) > 32 else found[0]

    plain = re.sub(r"[^\W_]+", mask, "".join(c if c.isprintable() else " " for c in plain))
    return " ".join(_ECHO.sub(MASK, plain).split())[:200]


def listed(names: Iterable[object]) -> str:
    """Names that came in a reply, for a message. Use it inside `scrubbing_listed`."""
    return "{" + re.sub("[{}]", "", scrub(", ".join(map(str, names)), ())) + "}"


@contextmanager
def scrubbing_listed(private: Sequence[str]) -> Iterator[None]:
    """In an error of ours, scrub what `listed` put between braces. Its other words must stay."""
    try:
        yield
    except ConnectorError as error:
        error.args = (re.sub(r"\{[^}]*\}", lambda found: scrub(found[0], private), str(error)),)
        raise
