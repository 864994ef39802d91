"""torchart against the conventional way to make the same artifact."""
