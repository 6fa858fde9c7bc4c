"""Reads the answer out of a chain of thought. Every step takes time linear in the text."""
