"""Neural networks on ONNX Runtime. Their weights are untrained, which changes nothing about their time."""

import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

_STRIDE_PX = 32

onnxruntime.disable_telemetry_events()


def time_network(name: str, height: int, width: int, runs: int) -> float:
    """Seconds for one picture, padded to the network's stride. Nothing before or after the network counts."""
    shape = (1, 3, height + -height % _STRIDE_PX, width + -width % _STRIDE_PX)
    session = _session(name, shape)
    inputs = {session.get_inputs()[0].name: np.random.default_rng(0).random(shape, np.float32)}
    session.run(None, inputs)
    began = time.perf_counter()
    for _ in range(runs):
        session.run(None, inputs)
    return (time.perf_counter() - began) / runs


@cache
def _session(name: str, shape: tuple[int, ...]) -> onnxruntime.InferenceSession:
    path = Path(sys.prefix, f"{name}-{shape[3]}x{shape[2]}.onnx")
    if not path.exists():
        from .export import export  # Loads PyTorch.

        path.write_bytes(export(name, shape))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Untrained weights let activations fade to denormal numbers, which would slow the peer unfairly.
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
