"""InternalError in ConvertLayout at data_layout.cc:183: Invalid layout >CD

InternalError: Invalid layout >CD=

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

V5 = np.array([
    -0.21600011, -4.8547, 0.8861001, -4.2992992, 3.7308998, 5.6481, 0.26799983, -4.7411
], "float32").reshape((2, 1, 2, 2))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(v5: R.Tensor((2, 1, 2, 2), "float32")):
        with R.dataflow():
            v6 = R.permute_dims(v5, axes=[-3, 2, 3, -4])
            R.output(v6)
        return (v6,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [V5]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
