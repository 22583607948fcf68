"""Operators that slice, gather and scatter."""

from typing import TYPE_CHECKING

import numpy as np

from bugstudy.fuzz.ops.base import (
    ANY,
    FLOATS,
    NUMBERS,
    Array,
    Call,
    Kind,
    define,
    no_nan,
    require,
    without_overflow,
)

if TYPE_CHECKING:
    from bugstudy.fuzz.graph import Graph

Ints = list[int]
_INDEX = ("int64", "int32")
_END = 2**63 - 1  # how ONNX and PyTorch write "to the end"


def _in_bounds(indices: Array, size: int | tuple[int, ...]) -> Array:
    require(indices.dtype.kind in "iu" and ((indices >= 0) & (indices < size)).all())
    return indices.astype("int64")


def _slice(
    x: Array,
    axes: Ints,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    assume_inbound: bool = False,
) -> Array:
    index = [slice(None)] * x.ndim
    for axis, *bounds in zip(axes, begin, end, strides or [1] * len(axes), strict=True):
        require(not assume_inbound or 0 <= bounds[0] <= bounds[1] <= x.shape[axis])
        index[axis] = slice(*bounds)
    return x[tuple(index)]


def _bounds(g: "Graph", size: int) -> tuple[int, int, int]:
    begin = g.between(0, max(0, size - 1))
    end, step = g.between(begin + 1, max(size, begin + 1)), g.edgy([1, 1, 2], [-1, -2, 5])
    if step < 0:
        begin, end = end - 1, begin - 1 - size
    return g.edgy([begin], [begin - size, size + 2, -size - 2]), g.edgy([end], [-1, _END, 0]), step


def _draw_slice(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(1, 4))
    axes = g.axes(x)
    begin, end, strides = map(list, zip(*(_bounds(g, x.shape[a]) for a in axes), strict=True))
    return [x], {"axes": axes, "begin": begin, "end": end, "strides": strides}


def _draw_dynamic_slice(g: "Graph") -> Call:
    x = g.tensor(NUMBERS, ranks=(1, 3))
    bounds = zip(*(_bounds(g, size) for size in x.shape), strict=True)
    return [x, *(g.leaf(np.array(column, "int64")) for column in bounds)], {}


def _take(x: Array, indices: Array, axis: int | None = None, mode: str = "fast") -> Array:
    require((axis is not None or x.ndim == 1) and x.size)
    if mode == "fast":
        return np.take(x, _in_bounds(indices, x.shape[axis or 0]), axis)
    require(indices.dtype.kind in "iu" and (np.abs(indices) < 1000).all())
    return np.take(x, indices.astype("int64"), axis, mode=mode)  # type: ignore[call-overload]


def _draw_take(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(1, 3), empty=False)
    axis, mode = g.axis(x), g.choice(["fast", "fast", "wrap", "clip"])
    dtype = g.dtype((*_INDEX, "int8", "uint8"))
    beyond = 0 if mode == "fast" else 6
    low = 0 if dtype == "uint8" else -beyond
    indices = g.integers(g.shape(g.rank(0, 2)), low, x.shape[axis] + beyond, dtype)
    return [x, indices], {"axis": axis, "mode": mode}


def _positions(x: Array, indices: Array, axis: int) -> tuple[Array, ...]:
    require(indices.ndim == x.ndim)
    grid: list[Array] = list(np.indices(indices.shape))
    grid[axis] = _in_bounds(indices, x.shape[axis])
    return tuple(grid)


def _draw_gather(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(1, 4), empty=False)
    axis, shape = g.axis(x), list(x.shape)
    shape[axis] = g.size()
    return [x, g.integers(shape, 0, x.shape[axis], g.dtype(_INDEX))], {"axis": axis}


def _rows(x: Array, indices: Array) -> tuple[Array, ...]:
    return tuple(np.moveaxis(_in_bounds(indices, x.shape[: indices.shape[-1]]), -1, 0))


def _gather_nd(x: Array, indices: Array, batch_dims: int = 0) -> Array:
    if batch_dims:
        parts = zip(x, indices, strict=True)
        return np.stack([_gather_nd(*part, batch_dims=batch_dims - 1) for part in parts])
    return x[_rows(x, indices)]


def _draw_gather_nd(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(1, 4), empty=False)
    batch = g.between(0, min(1, x.ndim - 1))
    depth = g.between(1, x.ndim - batch)
    shape = [*x.shape[:batch], *g.shape(g.rank(0, 2)), depth]
    indices = g.integers(shape, 0, min(x.shape[batch : batch + depth]), "int64")
    return [x, indices], {"batch_dims": batch}


_COMBINE = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def _scatter(x: Array, where: tuple[Array, ...], updates: Array, reduction: str) -> Array:
    require(x[where].shape == updates.shape)

    def scatter(x: Array, updates: Array) -> Array:
        result = x.copy()
        if reduction == "update":
            # Which of two writes to one place wins is unspecified.
            places = np.ravel_multi_index(where, x.shape[: len(where)])
            require(np.unique(places).size == np.size(places))
            result[where] = updates
        else:
            _COMBINE[reduction].at(result, where, updates)
        return result

    return without_overflow(scatter, no_nan(x), no_nan(updates))


def _draw_scatter_elements(g: "Graph") -> Call:
    x = g.tensor(NUMBERS, ranks=(1, 4), empty=False)
    axis, reduction = g.axis(x), g.choice(["update", *_COMBINE])
    shape = [g.between(1, size) for size in x.shape]
    if reduction == "update":
        shape[axis] = 1
    indices = g.integers(shape, 0, x.shape[axis], g.dtype(_INDEX))
    return [x, indices, g.like(shape, x.dtype)], {"axis": axis, "reduction": reduction}


def _draw_scatter_nd(g: "Graph") -> Call:
    x = g.tensor(NUMBERS, ranks=(1, 4), empty=False)
    depth, count = g.between(1, x.ndim), g.shape(g.rank(0, 1))
    indices = g.integers([*count, depth], 0, min(x.shape[:depth]), g.dtype(_INDEX))
    updates = g.like([*count, *x.shape[depth:]], x.dtype)
    return [x, indices, updates], {"reduction": g.choice(["update", *_COMBINE])}


def _slice_scatter(x: Array, src: Array, start: int, end: int, step: int, axis: int = 0) -> Array:
    result = x.copy()
    window = np.moveaxis(result, axis, 0)[start:end:step]
    require(window.shape == np.moveaxis(src, axis, 0).shape)
    window[...] = np.moveaxis(src, axis, 0)
    return result


def _draw_slice_scatter(g: "Graph") -> Call:
    x = g.tensor(NUMBERS, ranks=(1, 4), empty=False)
    axis, shape = g.axis(x), list(x.shape)
    start = g.between(0, shape[axis] - 1)
    end, step = g.between(start + 1, shape[axis]), g.between(1, 3)
    shape[axis] = len(range(start, end, step))
    return [x, g.like(shape, x.dtype)], {"start": start, "end": end, "step": step, "axis": axis}


def _one_hot(
    indices: Array, on_value: float, off_value: float, depth: int, axis: int = -1
) -> Array:
    hot = _in_bounds(indices, depth)[..., None] == np.arange(depth)
    dtype = "float32" if isinstance(on_value, float) else "int64"
    return np.moveaxis(np.where(hot, on_value, off_value), -1, axis).astype(dtype)


def _draw_one_hot(g: "Graph") -> Call:
    depth = g.between(1, 4)
    indices = g.integers(g.shape(g.rank(0, 3)), 0, depth, g.dtype(_INDEX))
    axis = g.choice([-1, g.between(0, indices.ndim)])
    return [indices], {"on_value": 1, "off_value": g.choice([0, -2]), "depth": depth, "axis": axis}


def _reverse_sequence(x: Array, lengths: Array, seq_axis: int = 1, batch_axis: int = 0) -> Array:
    result = x.copy()
    rows = np.moveaxis(result, (batch_axis, seq_axis), (0, 1))
    for row, length in zip(rows, _in_bounds(lengths, x.shape[seq_axis] + 1), strict=True):
        row[:length] = row[:length][::-1].copy()
    return result


def _draw_reverse_sequence(g: "Graph") -> Call:
    x = g.tensor(NUMBERS, ranks=(2, 4), empty=False)
    seq, batch = (g.signed(axis, x.ndim) for axis in g.shuffled(range(x.ndim))[:2])
    lengths = g.integers([x.shape[batch]], 1, x.shape[seq] + 1, g.dtype(_INDEX))
    return [x, lengths], {"seq_axis": seq, "batch_axis": batch}


def _bucketize(x: Array, boundaries: Array, out_int32: bool = False, right: bool = False) -> Array:
    require((boundaries[1:] > boundaries[:-1]).all())
    places = np.searchsorted(no_nan(boundaries), no_nan(x), "right" if right else "left")
    return np.asarray(places, "int32" if out_int32 else "int64")


def _draw_bucketize(g: "Graph") -> Call:
    x = g.tensor((*FLOATS, *_INDEX))
    boundaries = g.leaf((np.arange(g.size()) - 1).astype(x.dtype))
    return [x, boundaries], {"out_int32": g.mutates("types"), "right": g.chance(0.5)}


define("strided_slice", _slice, _draw_slice)
define(
    "dynamic_strided_slice",
    lambda x, *bounds: _slice(x, list(range(x.ndim)), *(b.tolist() for b in bounds)),
    _draw_dynamic_slice,
)
define("take", _take, _draw_take)
define("gather_elements", lambda x, indices, axis=0: x[_positions(x, indices, axis)], _draw_gather)
define("gather_nd", _gather_nd, _draw_gather_nd)
define(
    "scatter_elements",
    lambda x, indices, updates, axis=0, reduction="update": _scatter(
        x, _positions(x, indices, axis), updates, reduction
    ),
    _draw_scatter_elements,
    Kind.ACCUMULATING,
)
define(
    "scatter_nd",
    lambda x, indices, updates, reduction="update": _scatter(
        x, _rows(x, indices), updates, reduction
    ),
    _draw_scatter_nd,
    Kind.ACCUMULATING,
)
define("slice_scatter", _slice_scatter, _draw_slice_scatter)
define("one_hot", _one_hot, _draw_one_hot)
define("reverse_sequence", _reverse_sequence, _draw_reverse_sequence)
define("bucketize", _bucketize, _draw_bucketize)
