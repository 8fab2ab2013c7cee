"""Speed and accuracy measurements, each run as `python -m irwatch.tools.benchmarks.NAME`."""
