"""The contents of an artifact: its files and its manifest."""
