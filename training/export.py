"""Writes a trained network as a quantised ONNX graph."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from cove_core.checks.semantic.encoding import INPUTS
from training.network import Network


def export(network: Network, path: Path) -> None:
    example = tuple(torch.zeros(2, 8, dtype=torch.int64) for _ in INPUTS)
    with TemporaryDirectory() as folder:
        exact = Path(folder) / "exact.onnx"
        torch.onnx.export(
            network.eval(),
            example,
            exact,
            input_names=list(INPUTS),
            output_names=["logits"],
            dynamic_axes={name: {0: "rows", 1: "length"} for name in (*INPUTS, "logits")},
            opset_version=17,
            dynamo=False,
        )
        # With the full range, sums overflow on processors that lack VNNI.
        quantize_dynamic(
            exact,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            nodes_to_exclude=["/head/MatMul"],
        )
