"""What an answer looks like: free text, one of a set of labels, or an object."""
