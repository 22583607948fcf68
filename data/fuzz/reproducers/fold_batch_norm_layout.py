"""ValueError in FoldBatchnormToConv2D at op_common.cc:162

ValueError: In ir.Op(span=None, ty=ir.Type(span=None), name='relax.multiply',
description='', arguments=(ir.ArgumentInfo(name='x1', type_info='Tensor',
description='The first input tensor.'), ir.ArgumentInfo(name='x2', type_info='Tensor',
description='The second input tensor.')), attrs_type_key='',

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([
    1.63, 0.98, 0.14, 2.49, 0.99, 2.0, 1.63, 0.03, -2.17, 2.53, -0.44, 0.75, 0.88, -1.7, 0.41,
    2.17, 0.89, 0.84
], "float32").reshape((3, 3, 1, 2))  # fmt: skip
X2 = np.array([
    -3.19, -0.71, -3.4028235e+38, 0.8, -0.97, -1.3
], "float32").reshape((3, 2, 1, 1))  # fmt: skip
X4 = np.array([0.42, 0.85], "float32")
X5 = np.array([0.2, 1.77], "float32")
X6 = np.array([0.0, -0.5], "float32")
X7 = np.array([3.0, 2.0], "float32")


@I.ir_module
class Module:
    @R.function
    def main(x1: R.Tensor((3, 3, 1, 2), "float32")):
        with R.dataflow():
            x2 = R.const(X2, "float32")
            x4 = R.const(X4, "float32")
            x5 = R.const(X5, "float32")
            x6 = R.const(X6, "float32")
            x7 = R.const(X7, "float32")
            v3 = R.nn.conv2d(
                x1,
                x2,
                strides=[2, 3],
                padding=[0, 0, 0, 0],
                dilation=[1, 1],
                groups=1,
                data_layout="NHWC",
                kernel_layout="OIHW",
                out_layout="NHWC",
            )
            v8 = R.nn.batch_norm(v3, x4, x5, x6, x7, axis=1, training=True, scale=False)[0]
            R.output(v8)
        return (v8,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.FoldBatchnormToConv2D()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
