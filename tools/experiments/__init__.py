"""The published experiments, repeated through the public API (docs/experiments.md)."""
