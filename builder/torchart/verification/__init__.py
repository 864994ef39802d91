"""Checking an Artifacts.toml against its tarballs, and computing with what they hold."""
