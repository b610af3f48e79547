"""The error that a user can mend."""


class InputError(Exception):
    """Wrong usage, configuration or input. The message is one line that names the fix."""
