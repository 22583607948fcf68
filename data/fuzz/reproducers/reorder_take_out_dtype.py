"""ill-formed IR from ReorderTakeAfterMatmul

Expression of type R.Tensor((4, 2), dtype='uint8') cannot be assigned to a variable of
type R.Tensor((4, 2), dtype='float32')

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([
    0, 7, 6, 1, 8, 2, 8, 6, 8, 2, 2, 3, 5, 5, 5, 6
], "uint8").reshape((4, 4))  # fmt: skip
X2 = np.array([
    4, 5, 3, 4, 1, 6, 0, 3, 4, 7, 0, 5, 2, 2, 7, 1
], "uint8").reshape((4, 4))  # fmt: skip
X3 = np.array([3, 3], "int64")


@I.ir_module
class Module:
    @R.function
    def main(
        x1: R.Tensor((4, 4), "uint8"), x2: R.Tensor((4, 4), "uint8"), x3: R.Tensor((2,), "int64")
    ):
        with R.dataflow():
            v4 = R.take(x2, x3, axis=1, mode="fast")
            v5 = R.matmul(x1, v4)
            R.output(v5)
        return (v5,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ToMixedPrecision()(mod)
    mod = relax.transform.ReorderTakeAfterMatmul()(mod)
assert relax.analysis.well_formed(mod) is not False
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2, X3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
