"""InternalError at transform.py:235: axis < src_tensor_dim

InternalError: Check failed: axis < src_tensor_dim (-3 vs. 4) :

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([
    -1.21, -0.42, -2.06, -2.26, -2.63, -0.3, -0.94, 2.53, -2.14, -1.57, -0.2, 1.52, -0.14, -0.16
], "float32").reshape((1, 7, 1, 2))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(x1: R.Tensor((1, "n", 1, 2), "float32")):
        with R.dataflow():
            v2 = R.strided_slice(x1, axes=[-3, 3], begin=[3, 0], end=[5, 2], strides=[1, 1])
            R.output(v2)
        return (v2,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
