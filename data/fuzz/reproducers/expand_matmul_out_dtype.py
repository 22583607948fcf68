"""ill-formed IR from ExpandMatmulOfSum

Expression of type R.Tensor((2,), dtype='uint8') cannot be assigned to a variable of
type R.Tensor((2,), dtype='int32')

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([6, 0], "uint8")
X2 = np.array([6, 5, 8, 1], "uint8").reshape((2, 2))
X3 = np.array([8, 4, 6, 4], "uint8").reshape((2, 2))


@I.ir_module
class Module:
    @R.function
    def main(
        x1: R.Tensor((2,), "uint8"), x2: R.Tensor((2, 2), "uint8"), x3: R.Tensor((2, 2), "uint8")
    ):
        with R.dataflow():
            v4 = R.add(x2, x3)
            v5 = R.matmul(x1, v4, out_dtype="int32")
            R.output(v5)
        return (v5,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ExpandMatmulOfSum()(mod)
assert relax.analysis.well_formed(mod) is not False
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2, X3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
