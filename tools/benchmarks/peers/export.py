"""YOLO11n and ResNet-18 as ONNX graphs of a fixed input size."""

import contextlib
import io
import os
import sys
import warnings

import torch
from torch import nn

_RESNET_CLASSES = 11


def export(name: str, shape: tuple[int, ...]) -> bytes:
    network = {"yolo11n": _yolo11n, "resnet18": _resnet18}[name]().eval()
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (torch.zeros(shape),), graph, dynamo=False)
    return graph.getvalue()


def _yolo11n() -> nn.Module:
    # Ultralytics must neither go online nor leave its settings in the user's home.
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=sys.prefix)
    with contextlib.redirect_stdout(io.StringIO()):
        from ultralytics.nn.tasks import DetectionModel

    network = DetectionModel("yolo11n.yaml", verbose=False).eval().fuse(verbose=False)
    head = network.model[-1]
    head.export, head.format = True, "onnx"
    return network


def _resnet18() -> nn.Module:
    """He, Zhang, Ren and Sun, 2016."""
    widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
    return nn.Sequential(
        _convolution(3, 64, 7, 2),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, 1),
        *map(_Residual, widths, widths[1:]),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(widths[-1], _RESNET_CLASSES),
    )


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.branch = nn.Sequential(
            _convolution(inputs, outputs, 3, stride), nn.ReLU(), _convolution(outputs, outputs, 3, 1)
        )
        self.shortcut = nn.Identity() if stride == 1 else _convolution(inputs, outputs, 1, stride)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.branch(features) + self.shortcut(features))


def _convolution(inputs: int, outputs: int, side: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs)
    )
