"""InternalError at resize.py:154: fb->value != 0

InternalError: Check failed: fb->value != 0 (0 vs. 0) : Divide by zero

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X3 = np.array([
    -2.61, -3.01, 1.77, -1.44, -1.05, 1.41, -2.11, -0.59
], "float16").reshape((2, 2, 2, 1))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(x3: R.Tensor((2, 2, 2, 1), "float16")):
        with R.dataflow():
            v4 = R.image.resize2d(
                x3, size=[2, 1], layout="NHWC", coordinate_transformation_mode="align_corners"
            )
            R.output(v4)
        return (v4,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
