"""What Julia needs: tree hashes, tarballs and Artifacts.toml."""
