"""The manifest."""

MANIFEST = "share/torchart/manifest.json"
MANIFEST_FORMAT = 1
# The artifact that holds the libtorch of a split build.
BASE_ARTIFACT = "Torch"
