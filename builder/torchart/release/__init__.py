"""From built artifacts to a release: the matrix, the JLL, the recipe and the upload."""
