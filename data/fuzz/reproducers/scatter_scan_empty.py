"""InternalError at scatter.py:132: pb->value != 0

InternalError: Check failed: pb->value != 0 (0 vs. 0) : Divide by zero

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X7 = np.zeros((0, 1), "int64")
X8 = np.zeros((0, 2, 1), "float32")
V5 = np.array([-1.78, -2.14, -0.13, -1.9], "float32").reshape((2, 2, 1))


@I.ir_module
class Module:
    @R.function
    def main(
        x7: R.Tensor((0, 1), "int64"),
        x8: R.Tensor((0, 2, 1), "float32"),
        v5: R.Tensor((2, 2, 1), "float32"),
    ):
        with R.dataflow():
            v9 = R.scatter_nd(v5, x7, x8, reduction="min")
            R.output(v9)
        return (v9,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X7, X8, V5]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
