"""InternalError in run: std::bad_alloc: split

InternalError: std::bad_alloc

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

V3 = np.array([
    -2.5151513, -3.7142856, -12.142858, -0.24000001, -0.875, 1.4615386, 1.7108433, 2.1935484,
    0.1298077, -10.117647, 1.9615383, 3.4, 7.316071e+37, 3.0, 0.595679, -1.8999999
], "float32").reshape((2, 2, 2, 2))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(v3: R.Tensor((2, 2, 2, 2), "float32")):
        with R.dataflow():
            v4 = R.split(v3, indices_or_sections=[1, 5], axis=2)[1]
            R.output(v4)
        return (v4,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [V3]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
