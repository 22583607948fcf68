"""ValueError at qdq.py:33: value <= support::kMaxFloat16

ValueError: Check failed: value <= support::kMaxFloat16 (65535 vs. 65504) : Literal
value 65535 exceeds maximum of float16

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([-6.104e-05, 1.24], "float16")
X2 = np.array([0.25], "float16").reshape(())
X3 = np.array([0], "int8").reshape(())


@I.ir_module
class Module:
    @R.function
    def main(x1: R.Tensor((2,), "float16"), x2: R.Tensor((), "float16"), x3: R.Tensor((), "int8")):
        with R.dataflow():
            v4 = R.quantize(x1, x2, x3, axis=-1, out_dtype="uint16")
            R.output(v4)
        return (v4,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2, X3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
