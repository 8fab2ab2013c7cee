"""Objects through time: a table of tracks, and the kernels that carry it from frame to frame."""
