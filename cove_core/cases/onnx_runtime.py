"""onnxruntime, without its telemetry."""

import os
from importlib import import_module
from typing import Any


def onnx_runtime() -> Any:
    """Its builds report to their maker and save a device id, unless told not to before import."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return import_module("onnxruntime")
