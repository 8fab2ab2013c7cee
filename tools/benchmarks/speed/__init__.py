"""Speed beside the peers: python -m irwatch.tools.benchmarks.speed --help"""
