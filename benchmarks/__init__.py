"""Experiments behind the figures in docs/. Not installed with the package."""
