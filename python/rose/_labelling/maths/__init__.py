"""Pure functions from arrays to arrays. They know no pool and no model."""
