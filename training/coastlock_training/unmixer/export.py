"""The unmixer's two graphs, as registration loads them."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from coastlock.registration.multipath.unmixer import BINS, BLOCK, GRAPHS
from coastlock_training.unmixer.train import Unmixer


@torch.no_grad()
def export(unmixer: Unmixer, folder: Path) -> None:
    """Writes one file for each of `GRAPHS`."""
    grid = 2 * BLOCK[0], 2 * BLOCK[1]
    seen = torch.ones(1, *grid, BINS), torch.ones(1, 1, grid[0], 1), torch.ones(1, 6)
    compared = *unmixer.reader(*seen)[:4], torch.ones(1, 4, *grid), torch.ones(1, 4)
    for (name, names), inputs in zip(GRAPHS.items(), (seen, compared), strict=True):
        graph = _traced(getattr(unmixer, name), inputs, *names)
        (folder / f"{name}.onnx").write_bytes(_in_half_precision(graph).SerializeToString())


def _traced(
    network: nn.Module, inputs: tuple[Tensor, ...], takes: list[str], gives: list[str]
) -> onnx.ModelProto:
    sizes = {
        name: {axis: f"{name} {axis}" for axis in ((1, 2) if name == "band" else (2, 3))}
        for name, example in zip(takes, inputs, strict=True)
        if example.ndim == 4
    }
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network,
            inputs,
            file := io.BytesIO(),  # type: ignore[arg-type]
            input_names=takes,
            output_names=gives,
            dynamic_axes=sizes,
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def _in_half_precision(model: onnx.ModelProto) -> onnx.ModelProto:
    """Only as stored. ONNX Runtime widens the weights once, as it loads them."""
    for weight in model.graph.initializer:
        if len(weight.dims) > 1 and weight.data_type == onnx.TensorProto.FLOAT:
            name, values = weight.name, numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(values, f"{name} half"))
            cast = helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    return model
