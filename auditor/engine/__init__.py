"""Trials and the scheduler. It knows no check, search or language by name."""
