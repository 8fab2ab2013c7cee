"""Programs built on the stream: the command line, simulator, replay tests, viewer and benchmarks."""
