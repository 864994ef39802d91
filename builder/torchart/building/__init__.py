"""The steps between fetching a libtorch and binding its tarballs."""
