"""InternalError at math.py:363: (value >= 0)

InternalError: Check failed: (value >= 0) is false: cannot make uint from negative value
-1

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([0, 0, 1, 6], "uint32").reshape((2, 2))


@I.ir_module
class Module:
    @R.function
    def main(x1: R.Tensor((2, 2), "uint32")):
        with R.dataflow():
            v4 = R.sign(x1)
            R.output(v4)
        return (v4,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
