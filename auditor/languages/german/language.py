"""German, as checks and searches see it."""

from auditor.languages.base import Language


class German(Language):
    keyboard = ("qwertzuiopü", "asdfghjklöä", "yxcvbnm")
    capitalises_nouns = True
