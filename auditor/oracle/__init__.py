"""The only door to a target."""
