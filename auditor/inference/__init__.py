"""Runs neural models."""
