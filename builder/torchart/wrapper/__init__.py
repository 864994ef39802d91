"""The C wrapper: its interfaces, how they bind to schemas, and its generated sources."""
