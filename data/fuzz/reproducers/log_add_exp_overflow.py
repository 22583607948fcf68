"""wrong values: log_add_exp (float)

1 of 12 differ; got inf, expected 96.86095.

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([
    -0.02, 2.16, 0.06, -2.51, 0.08, -0.88, -1.34, 2.18, -0.32, -1.12, -1.53, -0.44
], "float32").reshape((1, 2, 3, 2))  # fmt: skip
X4 = np.array([
    -2.04, 0.39, -1.14, 0.35, -0.66, -1.8, 1.88, 0.44, -1.46, -1.96, -3.4, 2.27
], "float32").reshape((2, 3, 2))  # fmt: skip
X5 = np.array([
    -1.29, 3.6, -1.41, -100.0, 0.85, 0.17, 2.09, -0.17, -10000.0, 0.76, 100.0, 3.48
], "float32").reshape((2, 3, 2))  # fmt: skip
V3 = np.array([
    0.0026037781, -0.28120807, -0.0078113344, 0.32677418, -0.010415113, 0.114566244, 0.17445314,
    -0.28381184, 0.04166045, 0.14581159, 0.19918904, 0.057283122
], "float32").reshape((1, 2, 3, 2))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(
        x1: R.Tensor((1, 2, 3, 2), "float32"),
        x4: R.Tensor((2, 3, 2), "float32"),
        x5: R.Tensor((2, 3, 2), "float32"),
        v3: R.Tensor((1, 2, 3, 2), "float32"),
    ):
        with R.dataflow():
            v6 = R.nn.layer_norm(v3, x4, x5, axes=[1, 2, 3], center=False, scale=False)
            v9 = R.log_add_exp(x1, v6)
            R.output(v6, v9)
        return (v6, v9)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X4, X5, V3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
result = results[1]
expected = np.array([
    0.3423058, 3.2725468, 0.33399191, -2.51, 1.3660583, -0.042116795, 3.5635817, 2.2209146,
    -0.32, -0.032186683, 96.86095, 3.7240891
], "float32").reshape((1, 2, 3, 2))  # fmt: skip
tolerance = np.array([
    2.4e-05, 8.9e-05, 2.4e-05, 7.6e-05, 4.4e-05, 1.7e-05, 0.0001, 6.9e-05, 2.4e-05, 2.2e-05,
    0.0023, 0.00011
], "float64").reshape((1, 2, 3, 2))  # fmt: skip
print("got", result, "expected", expected, sep="\n")
assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
error = np.nan_to_num(np.abs(result.astype("float64") - expected), nan=np.inf, posinf=np.inf)
assert ((result == expected) | ((tolerance > 0) & (error <= tolerance))).all()
