"""Reading zips and tarballs that anyone may have made."""
