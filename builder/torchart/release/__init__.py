"""From bound artifacts to their users: packages, registries, recipes and releases."""
