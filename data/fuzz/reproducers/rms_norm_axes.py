"""InternalError at rms_norm.py:44: shape.size() == indices.size()

InternalError: Check failed: shape.size() == indices.size() (1 vs. 0) : Tensor dimension
mismatch in read ndim = 1, indices.size=0

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X5 = np.array([-0.0, 0.51], "float16").reshape((1, 2))
V2 = np.array([0.664, -0.994], "float16").reshape((1, 2))


@I.ir_module
class Module:
    @R.function
    def main(x5: R.Tensor((1, 2), "float16"), v2: R.Tensor((1, 2), "float16")):
        with R.dataflow():
            v6 = R.nn.rms_norm(v2, x5, axes=[0, 1])
            R.output(v6)
        return (v6,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X5, V2]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
