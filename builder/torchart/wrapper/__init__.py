"""The C wrapper: its interfaces, how they match schemas, and its generated sources."""
