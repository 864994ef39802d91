"""Turn a libtorch release into Julia artifacts."""

from torchart.moved import keep_old_paths

__version__ = "0.1.0"

keep_old_paths()
