"""What the verified rows say of a label, and how far that is to be trusted."""
