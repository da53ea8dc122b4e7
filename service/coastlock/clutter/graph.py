"""ONNX graphs, built node by node or recorded from numpy code."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

Shape = Sequence[int | str]  # a name stands for a size that varies

_OPSET, _IR_VERSION = 17, 8
_END = np.iinfo(np.int32).max
_OPERATORS = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.log: "Log",
    np.greater: "Greater",
    np.bitwise_and: "And",
    np.bitwise_or: "Or",
}


class Graph:
    def __init__(self) -> None:
        self._inputs: list[ValueInfoProto] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def input(self, name: str, shape: Shape, dtype: DTypeLike = np.float32) -> "Value":
        self._inputs.append(_port(name, shape, dtype))
        return Value(self, name)

    def node(self, operator: str, *operands: "Value | ArrayLike", **attributes: Any) -> "Value":
        names = [x.name if isinstance(x, Value) else self._constant(x) for x in operands]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return Value(self, output)

    def serialised(self, outputs: Mapping[str, tuple["Value", Shape]]) -> bytes:
        """The finished model, which gives these float32 outputs."""
        names = {value.name: name for name, (value, _) in outputs.items()}
        for node in self._nodes:
            for ends in (node.input, node.output):
                ends[:] = [names.get(name, name) for name in ends]
        ports = [_port(name, shape, np.float32) for name, (_, shape) in outputs.items()]
        model = helper.make_model(
            helper.make_graph(self._nodes, "coastlock", self._inputs, ports, self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="coastlock",
        )
        return bytes(model.SerializeToString())

    def _constant(self, value: ArrayLike) -> str:
        name, array = f"constant_{len(self._constants)}", np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, name))
        return name


class Value(NDArrayOperatorsMixin):
    """Stands in for an array, and records what numpy is asked to do with it.

    Whatever has no ONNX form here raises. Nothing is changed in place, so code that passes `out`
    must use what the call returns.
    """

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = None) -> Any:
        if method != "__call__" or ufunc not in _OPERATORS:
            return NotImplemented
        return self.graph.node(_OPERATORS[ufunc], *operands)

    def __array_function__(
        self, function: Callable[..., Any], _: Any, arguments: Any, options: Any
    ) -> Any:
        if function is np.clip and options.keys() <= {"out"}:
            return self.graph.node("Clip", *arguments)
        if function is np.concatenate:
            return _concatenate(self.graph, *arguments, **options)
        return NotImplemented

    def __getitem__(self, key: slice | tuple[slice, ...]) -> "Value":
        cuts = key if isinstance(key, tuple) else (key,)
        if not all(isinstance(cut, slice) and cut.step is None for cut in cuts):
            raise TypeError(f"only slices without a step are recorded, not {key}")
        starts = [cut.start or 0 for cut in cuts]
        stops = [_END if cut.stop is None else cut.stop for cut in cuts]
        return self.graph.node("Slice", self, starts, stops, range(len(cuts)))

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a graph has no data yet, to read or to branch on")

    __bool__ = __array__

    def astype(self, dtype: DTypeLike) -> "Value":
        return self.graph.node("Cast", self, to=_element_type(dtype))

    def copy(self) -> "Value":
        return self

    def max(self, axis: int, keepdims: bool = False) -> "Value":
        return self.graph.node("ReduceMax", self, axes=[axis], keepdims=int(keepdims))

    def transpose(self, *axes: int) -> "Value":
        return self.graph.node("Transpose", self, perm=axes)

    def reshape(self, *shape: int) -> "Value":
        return self.graph.node("Reshape", self, shape)


def _concatenate(graph: Graph, values: Sequence[Value], axis: int) -> Value:
    return graph.node("Concat", *values, axis=axis)


def _port(name: str, shape: Shape, dtype: DTypeLike) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, _element_type(dtype), shape)


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
