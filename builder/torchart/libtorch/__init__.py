"""Finding, fetching, unpacking and probing libtorch."""
