"""ValueError in ExpandMatmulOfSum at linear_algebra.cc:140: Matmul requires the reduction
length of the operands to be equal

ValueError: Matmul requires the reduction length of the operands to be equal. However,
the LHS x1 has shape R.shape([1, 2]), while the RHS x3 has shape R.shape([1, 1]). The
reduction dimensions of T.int64(2) and T.int64(1) are not equal.

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([6, 6], "uint64").reshape((1, 2))
X2 = np.array([100, 4, 2, 1], "uint64").reshape((2, 2))
X3 = np.array([0], "uint64").reshape((1, 1))


@I.ir_module
class Module:
    @R.function
    def main(
        x1: R.Tensor((1, 2), "uint64"),
        x2: R.Tensor((2, 2), "uint64"),
        x3: R.Tensor((1, 1), "uint64"),
    ):
        with R.dataflow():
            v4 = R.add(x2, x3)
            v5 = R.matmul(x1, v4)
            R.output(v5)
        return (v5,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ExpandMatmulOfSum()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2, X3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
