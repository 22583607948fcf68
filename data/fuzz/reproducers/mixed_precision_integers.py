"""TypeError in ToMixedPrecision at op_common.h:334: Binary operators must have the same
datatype for both operands

TypeError: Binary operators must have the same datatype for both operands. However,
R.bitwise_and(x5, lv1) uses datatype T.uint64 on the LHS (Type of R.Tensor((2,),
dtype='uint64')), and datatype T.float32 on the RHS (Type of R.Tensor((2,),
dtype='float32')).

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([3, 5], "uint64")
X2 = np.array([0, 0, 2, 2], "uint64").reshape((2, 2))
X5 = np.array([100, 0], "uint64")


@I.ir_module
class Module:
    @R.function
    def main(
        x1: R.Tensor((2,), "uint64"), x2: R.Tensor((2, 2), "uint64"), x5: R.Tensor((2,), "uint64")
    ):
        with R.dataflow():
            v3 = R.matmul(x1, x2)
            v6 = R.bitwise_and(x5, v3)
            R.output(v6)
        return (v6,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ToMixedPrecision()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2, X5]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
