"""InternalError in LowerRuntimeBuiltin at block_builder.cc:761: (opt) is false: closure

InternalError: Check failed: (opt) is false: The type of Tuple must be TupleType, but
expression result has type R.Any

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([1.03, 0.81, -3.49, 1.04], "float32").reshape((2, 2, 1))
X2 = np.array([-3.45, -1.04, -0.97, 3.78], "float32").reshape((2, 1, 2))
X8 = np.array([-4, 5], "int8").reshape((2, 1))
X9 = np.array([2.0, 2.0], "float32")
X10 = np.array([2, 3], "int8")


@I.ir_module
class Module:
    @R.function
    def main(
        x1: R.Tensor((2, 2, 1), "float32"),
        x2: R.Tensor((2, 1, 2), "float32"),
        x8: R.Tensor((2, 1), "int8"),
        x9: R.Tensor((2,), "float32"),
        x10: R.Tensor((2,), "int8"),
    ):
        @R.function
        def inner():
            with R.dataflow():
                v3 = R.nn.conv1d(
                    x1,
                    x2,
                    strides=[1],
                    padding=[1, 0],
                    dilation=[1],
                    groups=1,
                    data_layout="NWC",
                    kernel_layout="OIW",
                )
                v11 = R.dequantize(x8, x9, x10, axis=0, out_dtype="float32")
                R.output(v3, v11)
            return (v3, v11)

        result = inner()
        return (result[0], result[1])


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.LambdaLift()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2, X8, X9, X10]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
