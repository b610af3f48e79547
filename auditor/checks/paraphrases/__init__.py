"""Rewordings that a chat model wrote for each text."""
