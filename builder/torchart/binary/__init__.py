"""Reading shared libraries without running them."""
