"""InternalError in ToMixedPrecision at infer_amp_utils.cc:28: (tensor)

InternalError: Check failed: (tensor) is false: Expected TensorType, but got T.int64

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([
    3, 5, 1, 2, 3, 6, 7, 7, 7, 1, 7, 4, 2, 1, 7, 0
], "uint8").reshape((2, 2, 2, 2))  # fmt: skip
X2 = np.array([8, 1, 6, 3], "uint8").reshape((2, 1, 1, 2))


@I.ir_module
class Module:
    @R.function
    def main(x1: R.Tensor((2, 2, 2, 2), "uint8"), x2: R.Tensor((2, 1, 1, 2), "uint8")):
        with R.dataflow():
            v3 = R.nn.conv2d(
                x1,
                x2,
                strides=[1, 3],
                padding=[0, 0, 0, 0],
                dilation=[1, 1],
                groups=1,
                data_layout="NHWC",
                kernel_layout="OHWI",
                out_dtype="int32",
            )
            v4 = R.triu(v3, k=9)
            R.output(v4)
        return (v4,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ToMixedPrecision()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
