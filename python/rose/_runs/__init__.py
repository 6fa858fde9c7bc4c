"""Answers many questions, and resumes where it stopped."""
