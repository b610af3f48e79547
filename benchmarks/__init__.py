"""Experiments behind the published figures. Not installed with the package."""
