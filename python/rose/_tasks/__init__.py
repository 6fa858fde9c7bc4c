"""A task says what an answer is: its prompt, its parsing, its equality and its grading."""
