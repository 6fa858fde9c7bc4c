"""Chooses the rows that a person should review, and reports how right the labels are."""
