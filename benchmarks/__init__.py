"""Benchmarks. Run them from the top of the checkout, on a quiet machine; docs/benchmarks.md has the figures."""
