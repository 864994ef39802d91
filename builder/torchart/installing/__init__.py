"""Putting the packages into one Julia project."""
