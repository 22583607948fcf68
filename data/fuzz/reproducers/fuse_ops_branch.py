"""InternalError in FuseOps at fuse_ops.cc:1064: (it_group != obj2group_.end())

InternalError: Check failed: (it_group != obj2group_.end()) is false: Variable lv2 could
not be found in any group

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([1.05, -0.38, -3.37, -0.93], "float32").reshape((2, 2))
X3 = np.array([2, 5], "int64")
X4 = np.array([3, 9223372036854775807], "int64")
X5 = np.array([5, 2], "int64")


@I.ir_module
class Module:
    @R.function
    def main(
        x1: R.Tensor((2, 2), "float32"),
        x3: R.Tensor((2,), "int64"),
        x4: R.Tensor((2,), "int64"),
        x5: R.Tensor((2,), "int64"),
    ):
        if R.const(True, "bool"):
            v2 = R.erf(x1)
            v6 = R.dynamic_strided_slice(x1, x3, x4, x5)
            result = (v2, v6)
        else:
            v2 = R.erf(x1)
            v6 = R.dynamic_strided_slice(x1, x3, x4, x5)
            result = (v2, v6)
        return (result[0], result[1])


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ConvertToDataflow()(mod)
    mod = relax.transform.LegalizeOps()(mod)
    mod = relax.transform.AnnotateTIROpPattern()(mod)
    mod = relax.transform.FuseOps()(mod)
    mod = relax.transform.FuseTIR()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X3, X4, X5]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
