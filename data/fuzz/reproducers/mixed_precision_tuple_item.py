"""InternalError in ToMixedPrecision at type.h:401: (!expr->ty.IsMissing())

InternalError: Check failed: (!expr->ty.IsMissing()) is false: The type is not
populated, check if you have normalized the expr

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X4 = np.array([-1.33], "float32")
X5 = np.array([2.49], "float32")
X6 = np.array([0.82], "float32")
X7 = np.array([1.0], "float32")
V3 = np.array([-4.3544817], "float32").reshape((1, 1, 1, 1))


@I.ir_module
class Module:
    @R.function
    def main(
        x4: R.Tensor((1,), "float32"),
        x5: R.Tensor((1,), "float32"),
        x6: R.Tensor((1,), "float32"),
        x7: R.Tensor((1,), "float32"),
        v3: R.Tensor((1, 1, 1, 1), "float32"),
    ):
        with R.dataflow():
            v8 = R.nn.batch_norm(v3, x4, x5, x6, x7, axis=0, training=True)[0]
            R.output(v8)
        return (v8,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ToMixedPrecision()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X4, X5, X6, X7, V3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
