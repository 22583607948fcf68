"""AttributeError in FastMathTransform at fast_math.py:41: 'GlobalVar' object has no
attribute 'name'

AttributeError: 'GlobalVar' object has no attribute 'name'

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X5 = np.array([1, -2, 3, -1, -3, -3, -2, 1], "int32").reshape((2, 2, 2))
X7 = np.array([3, 0, 2, 1, 1, 0, 0, 1], "int32").reshape((2, 2, 2))


@I.ir_module
class Module:
    @R.function(private=True)
    def callee(
        packed: R.Tuple(R.Tensor((2, 2, 2), "int32"), R.Tensor((2, 2, 2), "int32")),
        unused: R.Tensor((), "int32"),
    ):
        x5 = packed[0]
        x7 = packed[1]
        with R.dataflow():
            v8 = R.left_shift(x5, x7)
            R.output(v8)
        return (v8, v8)

    @R.function
    def main(x5: R.Tensor((2, 2, 2), "int32"), x7: R.Tensor((2, 2, 2), "int32")):
        result = Module.callee(R.tuple(x5, x7), R.const(0, "int32"))
        return (result[0],)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.FastMathTransform()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X5, X7]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
