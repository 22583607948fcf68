"""Subgraphs that passes look for and rewrite. Random graphs almost never contain them."""

from collections.abc import Callable

from bugstudy.fuzz.graph import Graph, Value
from bugstudy.fuzz.ops import OPS
from bugstudy.fuzz.ops.base import FLOATS, NUMBERS
from bugstudy.fuzz.ops.reductions import WIDER

_ELEMENTWISE = ("add", "multiply", "subtract", "nn.relu", "nn.silu", "nn.gelu", "tanh", "divide")
_LAYOUT_AWARE = (
    *("add", "nn.relu", "sum", "max", "mean", "concat", "split", "squeeze", "expand_dims"),
    *("permute_dims", "strided_slice", "nn.softmax", "nn.max_pool2d", "nn.avg_pool2d", "tile"),
    *("nn.adaptive_avg_pool2d", "nn.batch_norm", "nn.layer_norm", "nn.group_norm", "repeat"),
    *("nn.instance_norm", "nn.rms_norm", "image.resize2d", "flip", "nn.prelu", "stack", "nn.pad"),
    *("gather_elements", "scatter_elements", "scatter_nd", "nn.log_softmax", "nn.conv2d"),
)


def _weight(g: Graph, x: Value, columns: int | None = None) -> Value:
    batch = x.shape[:-2] if g.mutates("shapes") else ()
    return g.fresh([*batch, x.shape[-1], columns or g.size()], x.dtype)


def _matmul(g: Graph, x: Value, y: Value) -> Value:
    out_dtype = WIDER.get(x.dtype) if g.mutates("types") else None
    return g.call("matmul", x, y, out_dtype=out_dtype)


def _transposed(g: Graph, x: Value) -> Value:
    swapped = [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2]
    return g.call("permute_dims", x, axes=g.choice([None, swapped, g.shuffled(swapped)]))


def _matmul_chain(g: Graph) -> None:
    x = g.tensor(NUMBERS, ranks=(1, 3))
    a = _weight(g, x)
    b = _weight(g, a)
    if g.chance(0.5):
        _matmul(g, x, g.call("matmul", a, b))
    else:
        _matmul(g, g.call("matmul", x, a), b)


def _matmul_of_sum(g: Graph) -> None:
    x = g.tensor(NUMBERS, ranks=(1, 3))
    a = _weight(g, x)
    _matmul(g, x, g.call("add", *g.shuffled([a, g.partner(a)])))


def _parallel_matmuls(g: Graph) -> None:
    x = g.tensor(NUMBERS, ranks=(1, 3))
    biased, activation = g.chance(0.6), g.choice([None, "nn.relu", "nn.gelu", "nn.silu"])
    for _ in range(g.between(2, 3)):
        y = _matmul(g, x, _weight(g, x))
        if biased:
            y = g.call("add", y, g.partner(y) if g.chance(0.4) else g.fresh(y.shape[-1:], y.dtype))
        if activation:
            g.call(activation, y)


def _matmul_of_transpose(g: Graph) -> None:
    size = g.size()
    x = g.like([size] * g.between(1, 3), g.dtype(NUMBERS))
    _matmul(g, x, _transposed(g, g.fresh([size] * g.between(2, 3), x.dtype)))


def _matmul_of_take(g: Graph) -> None:
    x = g.tensor(NUMBERS, ranks=(1, 3), empty=False)
    if x.ndim == 3 and g.chance(0.5):
        table, axis, count = g.fresh([4, x.shape[-1], g.size()], x.dtype), 0, x.shape[0]
    else:
        table, axis, count = g.fresh([x.shape[-1], 4], x.dtype), g.choice([1, -1]), g.size()
    mode = g.edgy(["fast"], ["clip", "wrap"])
    indices = g.integers([count], 0, 4 if mode == "fast" else 9, "int64")
    _matmul(g, x, g.call("take", table, indices, axis=axis, mode=mode))


def _concat_of_transposes(g: Graph) -> None:
    shape, dtype = [g.size()] * g.between(2, 3), g.dtype(NUMBERS)
    parts = [_transposed(g, g.fresh(shape, dtype)) for _ in range(g.between(2, 3))]
    g.call("concat", *parts, axis=g.axis(parts[0]))


def _reshapes(g: Graph) -> None:
    x = g.grow("reshape")
    for _ in range(g.between(1, 2)):
        x = g.grow(g.choice(["reshape", "reshape", "flatten", "expand_dims", "permute_dims"]), x)
    g.grow(g.choice(_ELEMENTWISE), x)


def _after_convolution(g: Graph) -> None:
    x = g.grow("nn.conv2d")
    for _ in range(g.between(1, 2)):
        x = g.grow(g.choice(_LAYOUT_AWARE), x)


def _convolution_and_norm(g: Graph) -> None:
    x = g.tensor(FLOATS, ranks=(4, 4), empty=False)
    share, g.constant_share = g.constant_share, 1.0
    try:
        g.grow("nn.batch_norm", g.grow("nn.conv2d", x))
    finally:
        g.constant_share = share


def _twice(g: Graph) -> None:
    """Two calls that are the same, or differ in one constant or attribute."""
    x = g.tensor(NUMBERS)
    op = g.choice(list(OPS))
    first = g.grow(op, x)
    node = g.nodes[-1]
    known = {leaf.name: Value(leaf.name, leaf.array) for leaf in g.leaves}
    known |= {value.name: value for value in g.values}
    if g.chance(0.5):
        g.call(op, *(known[arg] for arg in node.args), field=node.field, **node.attrs)
    else:
        g.grow(op, x)
    g.grow("add", first)


def _reuse(g: Graph) -> None:
    """A result with an alias and several readers, which must not be overwritten early."""
    x = g.grow(g.choice(_ELEMENTWISE))
    alias = g.grow(g.choice(["reshape", "flatten", "expand_dims", "split", "astype"]), x)
    for _ in range(g.between(2, 3)):
        g.grow(g.choice(_ELEMENTWISE), g.choice([x, alias, g.values[-1]]))


def _constants(g: Graph) -> None:
    share, g.constant_share = g.constant_share, 1.0
    try:
        x = g.fresh(g.shape(g.rank(0, 3)), g.dtype(NUMBERS))
        g.grow(g.choice(list(OPS)), g.grow(g.choice(list(OPS)), x))
    finally:
        g.constant_share = share


def _around(*ops: str) -> Callable[[Graph], None]:
    def build(g: Graph) -> None:
        g.grow(g.choice(list(OPS)), g.grow(g.choice(ops)))

    return build


PATTERNS: dict[str, Callable[[Graph], None]] = {
    "AdjustMatmulOrder": _matmul_chain,
    "ExpandMatmulOfSum": _matmul_of_sum,
    "CombineParallelMatmul": _parallel_matmuls,
    "FuseTransposeMatmul": _matmul_of_transpose,
    "ReorderTakeAfterMatmul": _matmul_of_take,
    "ReorderPermuteDimsAfterConcat": _concat_of_transposes,
    "RemoveRedundantReshape": _reshapes,
    "ConvertLayout": _after_convolution,
    "FoldBatchnormToConv2D": _convolution_and_norm,
    "EliminateCommonSubexpr": _twice,
    "DataflowUseInplaceCalls": _reuse,
    "FoldConstant": _constants,
    "DecomposeOpsForInference": _around("nn.batch_norm", "nn.layer_norm"),
    "ToMixedPrecision": _around("matmul", "nn.conv2d"),
    "FastMathTransform": _around("exp", "erf", "tanh", "nn.softmax"),
    "FuseOps": _around("matmul", "nn.conv2d", "sum", "split", "reshape"),
}
