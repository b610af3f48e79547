"""The error that a user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Wrong usage, configuration or input. The message is one line that names the fix."""

    def __init__(self, message: str) -> None:
        from auditor.connectors.redaction import redact_message

        super().__init__(redact_message(message))


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Raise as InputError what the folders that cannot import it mean by their own errors."""
    from auditor.budgets.store import StoreError
    from auditor.connectors.base import SetupError
    from auditor.reports import ReportError

    try:
        yield
    except (SetupError, StoreError, ReportError) as error:
        raise InputError(str(error)) from error
