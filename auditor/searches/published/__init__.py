"""Searches from the literature, written from their papers."""
