"""Puts rose into LangChain, DSPy and Ray Data. Each module needs the extra of its own name."""
