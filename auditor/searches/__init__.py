"""Searches: coroutines that propose edits to one example and await the answers."""

NAMES = ("guided", "tde", "hla", "hqa", "lime", "greedy")
"""Each is a module here. All but `guided`, which learns across examples, have a `search`."""
