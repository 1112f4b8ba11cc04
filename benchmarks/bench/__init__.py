"""Segue beside its peers. `docs/benchmarks.md` has the figures, and each module its method."""
