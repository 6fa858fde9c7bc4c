"""Reads the files that users bring, and writes files whole."""
