"""Run these from the top of the checkout, on a quiet machine. See docs/benchmarks.md."""
