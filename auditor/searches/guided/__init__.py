"""The default search, which learns from every answer."""
