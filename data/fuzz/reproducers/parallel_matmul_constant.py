"""TypeError in CombineParallelMatmul: Cannot treat type

TypeError: Cannot treat type `ir.GenericConst` as type `ir.Var`

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([-2, 5], "int64")
X2 = np.array([-2, -2, -3, 2], "int64").reshape((2, 2))
X3 = np.array([1, -3, 0, -5], "int64").reshape((2, 2))


@I.ir_module
class Module:
    @R.function
    def main(x2: R.Tensor((2, 2), "int64"), x3: R.Tensor((2, 2), "int64")):
        with R.dataflow():
            x1 = R.const(X1, "int64")
            v4 = R.add(x2, x3)
            v5 = R.matmul(x1, v4)
            R.output(v5)
        return (v5,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ExpandMatmulOfSum()(mod)
    mod = relax.transform.CombineParallelMatmul()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X2, X3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
