"""An artifact as Julia sees it: its tarball, its manifest and its entry in Artifacts.toml."""
