"""Chinese, as checks and searches see it."""

from auditor.languages.base import Language


class Chinese(Language):
    space = ""
