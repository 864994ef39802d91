"""Checks of libraries, of bound artifacts and of this machine."""
