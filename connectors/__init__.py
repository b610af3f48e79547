"""Targets: each connector makes one attempt to classify a batch, and declares its facts."""

from auditor.connectors.redaction import redact
from auditor.connectors.registry import connect

__all__ = ["connect", "redact"]
