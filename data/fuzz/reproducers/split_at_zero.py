"""InternalError at transform.py:449: idx_node->value > back_node->value

InternalError: Check failed: idx_node->value > back_node->value (0 vs. 0) :
split_indices must be sorted

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X3 = np.array([0, -1], "int64").reshape((1, 2))


@I.ir_module
class Module:
    @R.function
    def main(x3: R.Tensor((1, 2), "int64")):
        with R.dataflow():
            v4 = R.split(x3, indices_or_sections=[0, 1], axis=0)[1]
            R.output(v4)
        return (v4,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
