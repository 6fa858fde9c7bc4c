"""Runs methods on labelled questions and reports on them. Gold answers exist only here."""
