"""This machine and the network: the cache, the lock file, downloads, and other programs."""
