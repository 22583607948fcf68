"""InternalError in run: std::bad_alloc: dynamic_strided_slice

InternalError: std::bad_alloc

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X3 = np.array([100, 8], "uint32").reshape((1, 2))
X4 = np.array([0, -5], "int64")
X5 = np.array([1, 9223372036854775807], "int64")
X6 = np.array([1, -2], "int64")


@I.ir_module
class Module:
    @R.function
    def main(
        x3: R.Tensor((1, 2), "uint32"),
        x4: R.Tensor((2,), "int64"),
        x5: R.Tensor((2,), "int64"),
        x6: R.Tensor((2,), "int64"),
    ):
        with R.dataflow():
            v7 = R.dynamic_strided_slice(x3, x4, x5, x6)
            R.output(v7)
        return (v7,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X3, X4, X5, X6]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
