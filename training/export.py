"""Writes a trained network as a quantised ONNX graph, and reads it back."""

from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnx.numpy_helper import to_array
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


def restore(network: Network, path: Path) -> None:
    """The weights come back as the export rounded them."""
    graph = onnx.load(path).graph
    saved = {x.name: torch.tensor(to_array(x)) for x in graph.initializer}
    # The export keeps a matrix under a number, so its name comes from the node that uses it.
    for node in graph.node:
        if node.op_type.startswith("MatMul") and (name := node.input[1]) in saved:
            scale = saved.get(name.removesuffix("_quantized") + "_scale", 1)
            module = ".".join(node.name.split("/")[1:-1])
            saved[f"{module}.weight"] = (saved[name] * scale).T
    network.load_state_dict({name: saved[name] for name in network.state_dict()})
