"""What the command line calls, one function per command. `torchart` exports the public ones.

Each module imports only what it needs, as a build that comes from the cache is mostly imports.
"""
