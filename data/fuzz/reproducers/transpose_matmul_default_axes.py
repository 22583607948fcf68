"""TypeError in FuseTransposeMatmul at fuse_transpose_matmul.py:74: 'NoneType' object is
not iterable

TypeError: 'NoneType' object is not iterable

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([
    0.5, -0.28, -1.54, -0.02, 0.32, 0.47, 1.14, 1.8
], "float32").reshape((2, 2, 2))  # fmt: skip
X2 = np.array([
    0.46, 0.93, 1.25, -0.96, 0.76, -1.63, 2.04, 1.28
], "float32").reshape((2, 2, 2))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(x1: R.Tensor((2, 2, 2), "float32"), x2: R.Tensor((2, 2, 2), "float32")):
        with R.dataflow():
            v3 = R.permute_dims(x2)
            v4 = R.matmul(x1, v3, out_dtype="float64")
            R.output(v4)
        return (v4,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.FuseTransposeMatmul()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
