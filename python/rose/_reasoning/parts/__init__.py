"""The kinds of part that make a method. Each file has a protocol and its built-in forms."""
