"""IndexError in ConvertLayout: Index

IndexError: Index -1 out of bounds 2

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X5 = np.array([-0.63, 0.88], "float32")
V4 = np.array([1.7468, -2.2802], "float32")


@I.ir_module
class Module:
    @R.function
    def main(x5: R.Tensor((2,), "float32"), v4: R.Tensor((2,), "float32")):
        with R.dataflow():
            v6 = R.stack((v4, x5), axis=0)
            R.output(v6)
        return (v6,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X5, V4]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
