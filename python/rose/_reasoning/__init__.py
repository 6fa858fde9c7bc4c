"""From a question to a result: embed, select, prompt, sample, vote, store."""
