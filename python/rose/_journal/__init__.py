"""What runs and evaluations have paid for, and the lines in which they keep it."""
