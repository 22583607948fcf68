"""InternalError in loading at tensor.h:315: (read_ret)

InternalError: Check failed: (read_ret) is false: Invalid DLTensor file format

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.zeros((1, 0, 1), "float32")


@I.ir_module
class Module:
    @R.function
    def main():
        with R.dataflow():
            x1 = R.const(X1, "float32")
            v2 = R.isnan(x1)
            R.output(v2)
        return (v2,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.FoldConstant()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = []
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
