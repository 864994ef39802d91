"""NVIDIA's libraries: where they are, which may be left out, and their GPU code."""
