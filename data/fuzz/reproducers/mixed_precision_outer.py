"""InternalError in ToMixedPrecision at to_mixed_precision.cc:487: (attr_map.count(op))

InternalError: Check failed: (attr_map.count(op)) is false:

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X4 = np.array([2.03, 1.15], "float64")


@I.ir_module
class Module:
    @R.function
    def main(x4: R.Tensor((2,), "float64")):
        with R.dataflow():
            v5 = R.outer(x4, x4)
            R.output(v5)
        return (v5,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ToMixedPrecision()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X4]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
