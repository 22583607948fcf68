"""AttributeError at nn.py:256: module 'tvm.topi.nn' has no attribute 'pixel_shuffle'

AttributeError: module 'tvm.topi.nn' has no attribute 'pixel_shuffle'

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X2 = np.array([
    2, 3, 0, 1, 2, 8, 8, 3, 6, 4, 4, 8, 5, 7, 4, 8
], "uint16").reshape((1, 4, 2, 2))  # fmt: skip


@I.ir_module
class Module:
    @R.function
    def main(x2: R.Tensor((1, 4, 2, 2), "uint16")):
        with R.dataflow():
            v3 = R.nn.pixel_shuffle(x2, upscale_factor=2)
            R.output(v3)
        return (v3,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X2]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
