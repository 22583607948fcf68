"""IndexError at instance_norm.py:48: Index

IndexError: Index -3 out of bounds 4

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X4 = np.array([-0.24, 0.4, 0.52, 1.24], "float32").reshape((2, 2, 1, 1))
X5 = np.array([-1.2, 0.69], "float32")
X6 = np.array([1.94, -0.21], "float32")


@I.ir_module
class Module:
    @R.function
    def main(
        x4: R.Tensor((2, 2, 1, 1), "float32"),
        x5: R.Tensor((2,), "float32"),
        x6: R.Tensor((2,), "float32"),
    ):
        with R.dataflow():
            v7 = R.nn.instance_norm(x4, x5, x6, channel_axis=-3, axes=[2, 3])
            R.output(v7)
        return (v7,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X4, X5, X6]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
