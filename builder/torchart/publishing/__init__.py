"""Getting builds to other people: GitHub's releases and workflows, and Julia's registries."""
