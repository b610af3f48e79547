"""The error that a user can mend."""


class InputError(Exception):
    """Wrong usage, configuration or input. The message is one line that names the fix."""

    def __init__(self, message: str) -> None:
        from auditor.connectors.redaction import redact_message

        super().__init__(redact_message(message))
