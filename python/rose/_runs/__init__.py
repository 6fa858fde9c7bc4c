"""Answers a file of questions, and resumes where it stopped."""
