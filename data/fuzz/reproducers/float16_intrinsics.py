"""InternalError in codegen at codegen_llvm.cc:1532: unknown intrinsic

InternalError: unknown intrinsic ir.Op(span=None, ty=ir.Type(span=None),
name='tirx.sinh', description='', arguments=(), attrs_type_key='', num_inputs=1,
support_level=10)

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

V9 = np.array([1.0, 1.0], "float16")


@I.ir_module
class Module:
    @R.function
    def main(v9: R.Tensor((2,), "float16")):
        with R.dataflow():
            v11 = R.sinh(v9)
            R.output(v11)
        return (v11,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [V9]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
