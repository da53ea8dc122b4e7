"""An ONNX graph of float32 values, built node by node."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

Shape = Sequence[int | str]  # a name stands for a size that varies

_OPSET, _IR_VERSION = 18, 8


class Graph:
    """Its values go by their names."""

    def __init__(self, input_name: str, shape: Shape) -> None:
        self._input = _port(input_name, shape)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, operator: str, *operands: ArrayLike, **attributes: Any) -> str:
        """Apply an operator to named values and constants, and name its result."""
        names = [x if isinstance(x, str) else self._constant(x) for x in operands]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def serialised(
        self, outputs: Mapping[str, tuple[str, Shape]], metadata: Mapping[str, str]
    ) -> bytes:
        """The finished model, which gives each value under its key."""
        names = {value: name for name, (value, _) in outputs.items()}
        for node in self._nodes:
            for ends in (node.input, node.output):
                ends[:] = [names.get(name, name) for name in ends]
        ports = [_port(name, shape) for name, (_, shape) in outputs.items()]
        model = helper.make_model(
            helper.make_graph(self._nodes, "coastlock", [self._input], ports, self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="coastlock",
        )
        helper.set_model_props(model, dict(metadata))
        return bytes(model.SerializeToString())

    def _constant(self, value: ArrayLike) -> str:
        name, array = f"constant_{len(self._constants)}", np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _port(name: str, shape: Shape) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
