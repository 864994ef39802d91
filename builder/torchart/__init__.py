"""Turn a libtorch release into Julia artifacts."""

__version__ = "0.1.0"
