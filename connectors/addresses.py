"""Where a remote target is."""

import os
from ipaddress import ip_address

from yarl import URL

from auditor.connectors.base import SetupError
from auditor.connectors.redaction import redact


def parse_url(text: str, *, written: str) -> URL:
    """`written` is how the user spelt it, before any variable was filled in."""
    try:
        url = URL(text.strip())
        if url.scheme in ("http", "https") and url.host and " " not in url.host and url.port:
            return url
    except ValueError:
        pass
    raise SetupError(f'"{redact(written)}" is not a URL such as https://example.com/predict.')


def is_loopback(url: URL) -> bool:
    try:
        return ip_address(url.host or "").is_loopback
    except ValueError:
        return url.host == "localhost"


def service_endpoint(setting: str | None, variable: str, default: str) -> URL:
    """A cloud service's address: the user's, else the vendor's. Plaintext stays on loopback."""
    text = setting or os.environ.get(variable) or default
    url = parse_url(text if "://" in text else f"https://{text}", written=text)
    if "://" not in text and is_loopback(url):
        url = url.with_scheme("http")
    if url.scheme == "http" and not is_loopback(url):
        raise SetupError(
            f"the endpoint {redact(text)} is plaintext and not on this machine. Use https://."
        )
    return url.origin()
