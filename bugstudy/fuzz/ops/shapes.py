"""Operators that rearrange tensors, or make new ones."""

import math
from typing import TYPE_CHECKING

import numpy as np

from bugstudy.fuzz.ops.base import (
    ANY,
    NUMBERS,
    Array,
    Call,
    Kind,
    cast,
    define,
    is_float,
    require,
    without_overflow,
)

if TYPE_CHECKING:
    from bugstudy.fuzz.graph import Graph

Ints = list[int]


def _reshape(x: Array, shape: Ints) -> Array:
    require(0 not in shape)  # Relax reads a 0 as "keep this dimension"
    return x.reshape(shape)


def _draw_reshape(g: "Graph") -> Call:
    x = g.tensor(ANY, empty=False)
    left, shape = x.array.size, []
    for _ in range(g.between(0, 3)):
        shape.append(g.choice([d for d in range(1, left + 1) if left % d == 0]))
        left //= shape[-1]
    if left > 1 or not g.mutates("shapes"):
        shape.append(g.choice([left, left, -1]))
    return [x], {"shape": g.shuffled(shape)}


def _draw_permute(g: "Graph") -> Call:
    x = g.tensor(ANY)
    axes = [g.signed(axis, x.ndim) for axis in g.shuffled(range(x.ndim))]
    return [x], {"axes": g.choice([axes, axes, None])}


def _draw_expand(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(0, 3))
    added = g.between(1, 2)
    axes = g.shuffled(range(x.ndim + added))[:added]
    return [x], {"axis": [g.signed(axis, x.ndim + added) for axis in axes]}


def _draw_squeeze(g: "Graph") -> Call:
    x = g.tensor(ANY)
    if 1 not in x.shape:
        x = g.like(g.shuffled([*x.shape[:3], 1]), x.dtype)
    axes = [g.signed(axis, x.ndim) for axis, size in enumerate(x.shape) if size == 1]
    return [x], {"axis": g.choice([axes, axes[:1], None])}


def _draw_broadcast(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(0, 3))
    shape = [g.size() if size == 1 else size for size in x.shape]
    return [x], {"shape": [g.size()] * g.between(0, 1) + shape}


def _draw_concat(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(1, 4))
    axis, parts = g.axis(x), [x]
    for _ in range(g.edgy([1, 2], [0])):
        shape = list(x.shape)
        shape[axis] = g.choice([shape[axis], g.size()])
        parts.append(g.like(shape, x.dtype))
    return g.shuffled(parts), {"axis": axis}


def _draw_stack(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(0, 3))
    others = [g.like(x.shape, x.dtype) for _ in range(g.edgy([1, 2], [0]))]
    return [x, *others], {"axis": g.signed(g.between(0, x.ndim), x.ndim + 1)}


def _split(x: Array, indices_or_sections: int | Ints, axis: int = 0) -> list[Array]:
    cuts = indices_or_sections
    if isinstance(cuts, int):
        step = -(-x.shape[axis] // cuts)
        require(cuts > 1 and step * (cuts - 1) < x.shape[axis])
        cuts = [step * part for part in range(1, cuts)]
    require(cuts)
    return np.split(x, cuts, axis)


def _draw_split(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(1, 4))
    axis = g.axis(x)
    size = x.shape[axis]
    cuts = {g.edgy([g.between(1, max(1, size - 1))], [0, size, size + 2]) for _ in range(2)}
    return [x], {"indices_or_sections": g.choice([2, 3, sorted(cuts)]), "axis": axis}


def _draw_with_axis(g: "Graph") -> Call:
    x = g.tensor(ANY, ranks=(1, 4))
    return [x], {"axis": g.axis(x)}


def _draw_repeat(g: "Graph") -> Call:
    x = g.tensor(ANY)
    axis = g.axis(x) if x.ndim and g.chance(0.7) else None
    return [x], {"repeats": g.edgy([2, 3], [1]), "axis": axis}


def _draw_tile(g: "Graph") -> Call:
    return [g.tensor(ANY)], {"repeats": [g.between(1, 2) for _ in range(g.between(1, 4))]}


_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def _pad(x: Array, pad_width: Ints, pad_mode: str = "constant", pad_value: float = 0.0) -> Array:
    widths = np.reshape(pad_width, (x.ndim, 2))
    if pad_mode == "constant":
        return np.pad(x, widths, constant_values=cast(np.array(pad_value), x.dtype))
    require((widths.max(axis=1) < x.shape).all())
    return np.pad(x, widths, _PAD_MODES[pad_mode])  # type: ignore[call-overload]


def _draw_pad(g: "Graph") -> Call:
    x = g.tensor(NUMBERS, ranks=(1, 4))
    widths = [g.choice([0, 0, 1, 2]) for _ in range(2 * x.ndim)]
    mode = g.choice(list(_PAD_MODES))
    return [x], {"pad_width": widths, "pad_mode": mode, "pad_value": g.choice([0.0, 2.0])}


def _pixel_shuffle(x: Array, upscale_factor: int) -> Array:
    *batch, channels, height, width = x.shape
    r = upscale_factor
    blocks = x.reshape(math.prod(batch), channels // r**2, r, r, height, width)
    return blocks.transpose(0, 1, 4, 2, 5, 3).reshape(
        *batch, channels // r**2, height * r, width * r
    )


def _draw_pixel_shuffle(g: "Graph") -> Call:
    shape = [*g.shape(g.between(0, 2)), g.choice([4, 8]), *g.shape(2)]
    return [g.like(shape, g.dtype(NUMBERS))], {"upscale_factor": 2}


def _draw_meshgrid(g: "Graph") -> Call:
    x = g.tensor(NUMBERS, ranks=(1, 1))
    others = [g.like(g.shape(1), x.dtype) for _ in range(g.between(1, 2))]
    return [x, *others], {"indexing": g.choice(["ij", "xy"])}


def _collapse(x: Array, shape: Ints) -> Array:
    require(np.broadcast_shapes(x.shape, tuple(shape)) == x.shape)
    padded = [1] * (x.ndim - len(shape)) + list(shape)
    axes = tuple(axis for axis, size in enumerate(padded) if size == 1)
    return without_overflow(lambda x: np.sum(x, axes, keepdims=True), x).reshape(shape)


def _draw_collapse(g: "Graph") -> Call:
    x = g.tensor(NUMBERS, ranks=(1, 4))
    kept = x.shape[g.between(0, x.ndim - 1) :]
    return [x], {"shape": [g.choice([size, 1]) for size in kept]}


def _draw_triangle(g: "Graph") -> Call:
    return [g.tensor(ANY, ranks=(2, 4))], {"k": g.edgy([0, 1, -1], [9, -9])}


define("reshape", _reshape, _draw_reshape)
define("permute_dims", lambda x, axes=None: np.transpose(x, axes), _draw_permute)
define("expand_dims", lambda x, axis: np.expand_dims(x, axis), _draw_expand)
define(
    "squeeze",
    lambda x, axis=None: np.squeeze(x, tuple(axis) if isinstance(axis, list) else axis),
    _draw_squeeze,
)
define("flatten", np.ravel, lambda g: ([g.tensor(ANY)], {}))
define(
    "nn.batch_flatten",
    lambda x: x.reshape(len(x), math.prod(x.shape[1:])),
    lambda g: ([g.tensor(ANY, ranks=(2, 4))], {}),
)
define("broadcast_to", lambda x, shape: np.broadcast_to(x, shape), _draw_broadcast)
define("concat", lambda xs, axis=0: np.concatenate(xs, axis), _draw_concat, listed=True)
define("stack", lambda xs, axis=0: np.stack(xs, axis), _draw_stack, listed=True)
define("split", _split, _draw_split)
define("flip", lambda x, axis: np.flip(x, axis), _draw_with_axis)
define("repeat", lambda x, repeats, axis=None: np.repeat(x, repeats, axis), _draw_repeat)
define("tile", lambda x, repeats: np.tile(x, repeats), _draw_tile)
define("nn.pad", _pad, _draw_pad)
define("nn.pixel_shuffle", _pixel_shuffle, _draw_pixel_shuffle)
define(
    "meshgrid",
    lambda xs, indexing="ij": list(np.meshgrid(*xs, indexing=indexing)),
    _draw_meshgrid,
    listed=True,
)
define("collapse_sum_to", _collapse, _draw_collapse, Kind.ACCUMULATING)
define("tril", lambda x, k=0: np.tril(x, k), _draw_triangle, family="trilu", swaps="triangle")
define("triu", lambda x, k=0: np.triu(x, k), _draw_triangle, family="trilu", swaps="triangle")


def _full(fill_value: Array, shape: Ints, dtype: str | None = None) -> Array:
    require(fill_value.ndim == 0)
    return np.full(shape, cast(fill_value, dtype))


def _draw_full(g: "Graph") -> Call:
    shape = g.shape(g.rank(0, 3))
    return [g.like((), g.dtype(ANY))], {"shape": shape, "dtype": g.other_dtype(ANY)}


def _draw_full_like(g: "Graph") -> Call:
    x = g.tensor(ANY)
    return [x, g.like((), g.other_dtype(ANY) or x.dtype)], {"dtype": g.other_dtype(ANY)}


def _draw_filled(g: "Graph") -> Call:
    return [], {"shape": g.shape(g.rank(0, 3)), "dtype": g.dtype(ANY)}


def _draw_filled_like(g: "Graph") -> Call:
    return [g.tensor(ANY)], {"dtype": g.other_dtype(ANY)}


def _arange(start: int, end: int, step: int, dtype: str) -> Array:
    values = np.arange(start, end, step)
    require(is_float(np.empty(0, dtype)) or (values.astype(dtype) == values).all())
    return values.astype(dtype)


def _draw_arange(g: "Graph") -> Call:
    start, step = g.between(0, 6), g.edgy([1, 2], [-1, -2])
    end = start + step * g.size() - g.edgy([0], [step // 2, 9 * step])
    return [], {"start": start, "end": end, "step": step, "dtype": g.dtype(NUMBERS)}


def _draw_eye(g: "Graph") -> Call:
    return [], {"n": g.size(), "m": g.size(), "k": g.between(-2, 2), "dtype": g.dtype(NUMBERS)}


def _draw_eye_like(g: "Graph") -> Call:
    x = g.tensor(NUMBERS, ranks=(2, 2))
    return [x], {"k": g.between(-2, 2), "dtype": g.other_dtype(NUMBERS)}


define("full", _full, _draw_full)
define(
    "full_like",
    lambda x, fill_value, dtype=None: _full(fill_value, x.shape, dtype or x.dtype),
    _draw_full_like,
    family="full",
)
for _name in ("zeros", "ones"):
    define(_name, getattr(np, _name), _draw_filled, family="full", swaps="filled")
    define(f"{_name}_like", getattr(np, f"{_name}_like"), _draw_filled_like, family="full")
define("arange", _arange, _draw_arange)
define("eye", lambda n, m=None, k=0, dtype="float32": np.eye(n, m, k, dtype), _draw_eye)
define(
    "eye_like",
    lambda x, k=0, dtype=None: np.eye(x.shape[0], x.shape[1], k, dtype or x.dtype),
    _draw_eye_like,
)
