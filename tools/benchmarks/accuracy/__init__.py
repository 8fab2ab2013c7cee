"""Accuracy on labelled real footage: python -m irwatch.tools.benchmarks.accuracy --help"""

import os

# As the command line does, before NumPy and OpenCV load.
os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
