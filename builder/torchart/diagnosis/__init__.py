"""Reading logs: the cause of a failure, from a tool's output."""
