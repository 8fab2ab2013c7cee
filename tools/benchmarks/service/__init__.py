"""Benchmarks of the whole service on simulated cameras. They read /proc, so they need Linux."""

import os

# As the command line does, before NumPy and OpenCV load.
os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
