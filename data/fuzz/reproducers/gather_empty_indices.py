"""InternalError at transform.py:515: indices_dim_i >= 1

InternalError: Check failed: indices_dim_i >= 1 (0 vs. 1) :

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X9 = np.zeros((0,), "int32")
V7 = np.array([False, False], "bool")


@I.ir_module
class Module:
    @R.function
    def main(x9: R.Tensor((0,), "int32"), v7: R.Tensor((2,), "bool")):
        with R.dataflow():
            v10 = R.gather_elements(v7, x9, axis=0)
            R.output(v10)
        return (v10,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X9, V7]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
