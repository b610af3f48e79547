"""Spanish, as checks and searches see it."""

from auditor.languages.base import Language


class Spanish(Language):
    keyboard = ("qwertyuiop", "asdfghjklñ", "zxcvbnm")
