"""Operators beside libtorch's own: what --operators names, and whether it fits."""
