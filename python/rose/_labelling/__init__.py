"""Decides a label from the model's vote and from what people have verified."""
