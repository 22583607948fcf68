"""ValueError at batch_norm.py:117: list.remove

ValueError: list.remove(x): x not in list

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X4 = np.array([10000.0, -np.inf], "float32")
X5 = np.array([np.nan, 1.0], "float32")
X6 = np.array([1.51, 100.0], "float32")
X7 = np.array([1.0, 3.0], "float32")
V3 = np.array([
    -2.3885, -9.3421, -10.8616, -4.3051, -0.47290003, 1.052, 4.0475, 7.1512
], "float32").reshape((2, 1, 2, 2))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(
        x4: R.Tensor((2,), "float32"),
        x5: R.Tensor((2,), "float32"),
        x6: R.Tensor((2,), "float32"),
        x7: R.Tensor((2,), "float32"),
        v3: R.Tensor((2, 1, 2, 2), "float32"),
    ):
        with R.dataflow():
            v8 = R.nn.batch_norm(v3, x4, x5, x6, x7, axis=-1, training=True, scale=False)[0]
            R.output(v8)
        return (v8,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X4, X5, X6, X7, V3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
