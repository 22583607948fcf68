"""IndexError at manipulate.py:151: Index out of range

IndexError: Index out of range. size: 0, got index 0

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([True], "bool").reshape(())


@I.ir_module
class Module:
    @R.function
    def main(x1: R.Tensor((), "bool")):
        with R.dataflow():
            v3 = R.repeat(x1, repeats=1)
            R.output(v3)
        return (v3,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
