"""Checks of a staged artifact."""
