"""SIGSEGV in ConvertLayout

The process ended with SIGSEGV.

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([
    -0.45, 0.88, -2.65, -1.49, -0.59, -0.56, 0.5, 0.73, -1.54, -1.92, 1.53, 1.11, 0.36, -1.03,
    -0.7, 0.6
], "float32").reshape((2, 2, 2, 2))  # fmt: skip
X2 = np.array([0.19, 1.47, 30.0, -100.0], "float32").reshape((1, 2, 1, 2))
X4 = np.array([-1.16], "float32")
X5 = np.array([-0.03], "float32")
X6 = np.array([1.26], "float32")
X7 = np.array([2.0], "float32")


@I.ir_module
class Module:
    @R.function
    def main():
        with R.dataflow():
            x1 = R.const(X1, "float32")
            x2 = R.const(X2, "float32")
            x4 = R.const(X4, "float32")
            x5 = R.const(X5, "float32")
            x6 = R.const(X6, "float32")
            x7 = R.const(X7, "float32")
            v3 = R.nn.conv2d(
                x1,
                x2,
                strides=[2, 3],
                padding=[0, 1, 0, 1],
                dilation=[1, 1],
                groups=1,
                data_layout="NCHW",
                kernel_layout="OIHW",
            )
            v8 = R.nn.batch_norm(
                v3, x4, x5, x6, x7, axis=1, training=True, center=False, scale=False
            )[0]
            R.output(v8)
        return (v8,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.FoldBatchnormToConv2D()(mod)
    mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = []
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
