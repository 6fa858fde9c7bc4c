"""Times rose beside its peers. `scripts/bench` runs these and rewrites the tables in `docs/`."""
