"""Finding what would keep a build from loading, whoever made it."""
