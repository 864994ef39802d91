"""The Julia bindings of a wrapper."""
