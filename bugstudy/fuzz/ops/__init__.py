"""The Relax operators that programs are made of, each with an independent NumPy reference."""

from collections.abc import Sequence

import numpy as np

from bugstudy.fuzz.ops import elementwise, indexing, layers, reductions, shapes, windows
from bugstudy.fuzz.ops.base import OPS, Array, Attrs, Kind, Undefined, is_float

__all__ = [
    "OPS",
    "Undefined",
    "compute",
    "elementwise",
    "indexing",
    "layers",
    "reductions",
    "shapes",
    "windows",
]


def compute(name: str, arrays: Sequence[Array], attrs: Attrs, field: int | None = None) -> Array:
    """What a call must give. Floats are worked in 64 bits and rounded once."""
    op = OPS[name]
    rounds = op.kind is not Kind.EXACT
    operands = [a.astype("float64") if rounds and is_float(a) else a for a in arrays]
    try:
        with np.errstate(all="ignore"):
            result = op.reference(*([operands] if op.listed else operands), **attrs)
            if isinstance(result, list) != (field is not None):
                raise Undefined
            result = np.array(result if field is None else result[field], order="C")
            if rounds and is_float(result):
                floats = [array.dtype for array in arrays if is_float(array)]
                result = result.astype(attrs.get("out_dtype") or attrs.get("dtype") or floats[0])
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise Undefined from error  # NumPy refuses the shapes, the types or the attributes
    return result
