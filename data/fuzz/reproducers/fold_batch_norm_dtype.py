"""TypeError in FoldBatchnormToConv2D at op_common.h:334: Binary operators must have the
same datatype for both operands

TypeError: Binary operators must have the same datatype for both operands. However,
R.multiply(metadata['ir.GenericConst'][0], lv3) # Metadata omitted. Use show_meta=True
in script() method to show it. uses datatype T.float16 on the LHS (Type of R.Tensor((2,
2, 1, 1), dtype='float16')), and datatype

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([
    -0.58, -0.51, -0.65, -0.65, -1.25, 1.03, -0.73, 0.56, -1.0, -2.55, -0.15, 1.31, -3.94,
    -0.02, -1.3, -1.14
], "float16").reshape((2, 2, 2, 2))  # fmt: skip
X2 = np.array([2.43, 0.63, -0.71, -0.8], "float16").reshape((2, 2, 1, 1))
X4 = np.array([2.58, 0.91], "float32")
X5 = np.array([3.21, 0.63], "float32")
X6 = np.array([1.43, 0.04], "float32")
X7 = np.array([2.0, 2.0], "float32")


@I.ir_module
class Module:
    @R.function
    def main():
        with R.dataflow():
            x1 = R.const(X1, "float16")
            x2 = R.const(X2, "float16")
            x4 = R.const(X4, "float32")
            x5 = R.const(X5, "float32")
            x6 = R.const(X6, "float32")
            x7 = R.const(X7, "float32")
            v3 = R.nn.conv2d(
                x1,
                x2,
                strides=[2, 1],
                padding=[0, 0, 0, 0],
                dilation=[2, 1],
                groups=1,
                data_layout="NCHW",
                kernel_layout="OIHW",
                out_dtype="float32",
            )
            v8 = R.nn.batch_norm(v3, x4, x5, x6, x7, axis=1, training=False)[0]
            R.output(v8)
        return (v8,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.FoldBatchnormToConv2D()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = []
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
