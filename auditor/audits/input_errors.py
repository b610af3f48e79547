"""Gives the errors of the connectors, the state folder and the reports one type for callers."""

from collections.abc import Iterator
from contextlib import contextmanager

from auditor.errors import InputError


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Raise as InputError each error that a user can mend."""
    from auditor.budgets.store import StoreError
    from auditor.connectors.base import SetupError
    from auditor.reports import ReportError

    try:
        yield
    except (SetupError, StoreError, ReportError) as error:
        raise InputError(str(error)) from error
