"""InternalError at transform.py:235: (strides[i] < 0 ? (end_i <= begin_i)

InternalError: Check failed: (strides[i] < 0 ? (end_i <= begin_i) : (begin_i <= end_i))
is false: : Input [Begin=1, End=0] is invalid for axis=1

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

V15 = np.array([
    -0.8454729, -12.146765, -0.66022253, -0.7081482, 0.106259115, 0.45460278, -2.4769886,
    -0.4406835
], "float32").reshape((2, 2, 1, 2))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(v15: R.Tensor((2, 2, 1, 2), "float32")):
        with R.dataflow():
            v16 = R.strided_slice(
                v15, axes=[2, 3, 1], begin=[0, 1, 3], end=[-1, 0, 0], strides=[1, 1, -2]
            )
            R.output(v16)
        return (v16,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [V15]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
