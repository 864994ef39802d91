"""Checking the entries of Artifacts.toml against their tarballs, and computing with them."""
