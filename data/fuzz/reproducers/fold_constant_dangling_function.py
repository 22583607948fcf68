"""ill-formed IR from FoldConstant

GlobalVar I.GlobalVar('shape_func') is not defined.

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([0.56, 1.8, 0.12, 1.83], "float32").reshape((2, 2))
X2 = np.array([0, -6], "int64")
X3 = np.array([2, 4], "int64")
X4 = np.array([1, 1], "int64")


@I.ir_module
class Module:
    @R.function
    def main(
        x1: R.Tensor((2, 2), "float32"),
        x2: R.Tensor((2,), "int64"),
        x3: R.Tensor((2,), "int64"),
        x4: R.Tensor((2,), "int64"),
    ):
        with R.dataflow():
            v5 = R.dynamic_strided_slice(x1, x2, x3, x4)
            R.output(v5)
        return (v5,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.FoldConstant()(mod)
assert relax.analysis.well_formed(mod) is not False
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2, X3, X4]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
