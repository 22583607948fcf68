"""InternalError in codegen at codegen_llvm.cc:372: Instruction does not dominate all uses!

InternalError: LLVM module verification failed with the following errors: Instruction
does not dominate all uses! %202 = shufflevector <4 x float> %181, <4 x float> %199, <2
x i32> <i32 2, i32 6> %42 = shufflevector <2 x float> %202, <2 x float> %41, <4 x i32>
<i32 0, i32 1, i32 2, i32 3>

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X3 = np.array([
    -1.33, 0.58, -3.5, 1.15, 0.63, -0.55, -0.59, 1.47, -0.91, -0.58, -0.79, -1.37, -0.48, -2.88,
    -0.62, 1.72, 2.87, 2.38, 1.09, -5.3, -1.27, -0.5, 0.04, -0.86, 0.42, 2.55, 2.39, -0.44,
    1.88, 1.04, 1.98, -0.69, -1.0, -1.59, -1.46, 2.48, 1.37, 0.28, -0.08, -1.58, 1.61, -0.5,
    -1.0, 0.93, 0.52, -1.56, -1.48, -3.08, 4.15, 0.8, 2.55, -1.08, -0.87, 1.11, 1.22, 2.38,
    -1.28, 0.42, 3.07, -1.16, 0.5, -0.2, 2.32, -2.75, -0.75, -1.77, -1.5, -1.55, -0.54, 2.22,
    0.05, -2.4, 0.61, -0.75, 0.91, -2.12, -0.01, 1.52, -2.24, 1.36, -0.23, 0.99, 1.98, -0.69,
    0.15, -1.81, 0.68, -2.1, 0.76, 0.22, 0.14, -0.05, -1.58, 1.31, 1.25, -2.5, 0.95, 1.3, -0.1,
    0.63, 0.6, 0.14, -0.97, 4.27, 0.78, 1.13, -1.92, 1.4, -0.79, -0.23, -2.2, -1.77, 1.0, -2.26,
    0.37, -1.96, -1.06, 2.74, -2.07, -1.94
], "float32").reshape((4, 5, 1, 2, 3))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(x3: R.Tensor((4, 5, 1, 2, 3), "float32")):
        with R.dataflow():
            v4 = R.nn.avg_pool3d(
                x3,
                pool_size=[2, 1, 3],
                strides=[2, 1, 1],
                padding=[1, 0, 0, 0, 0, 0],
                dilation=[1, 2, 1],
                ceil_mode=False,
                layout="NCDHW",
                count_include_pad=False,
            )
            R.output(v4)
        return (v4,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
