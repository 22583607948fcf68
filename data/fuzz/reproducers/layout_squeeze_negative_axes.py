"""InternalError in ConvertLayout: std::bad_alloc

InternalError: std::bad_alloc

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

V3 = np.array([
    4.7534003, -16.0105, 6.1412, 9.5412, -7.385, 3.9689, 8.9495, 7.1197
], "float32").reshape((2, 2, 1, 2))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(v3: R.Tensor((2, 2, 1, 2), "float32")):
        with R.dataflow():
            v4 = R.squeeze(v3, axis=[-2])
            R.output(v4)
        return (v4,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [V3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
