"""Experiences, the file that keeps them, and the index that is rebuilt from it."""
