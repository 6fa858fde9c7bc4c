"""`Rose`, its settings, and the one function that answers a question."""
