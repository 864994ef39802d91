"""Writing the JLLs and the bindings as Julia packages, with their versions and bounds."""
