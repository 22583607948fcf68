"""InternalError in codegen at codegen_llvm.cc:372: Invalid operand types for FCmp
instruction

InternalError: LLVM module verification failed with the following errors: Invalid
operand types for FCmp instruction %10 = fcmp oeq i1 %6, %9, !dbg !42

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X6 = np.array([False, False], "bool")
X9 = np.array([False, True], "bool")


@I.ir_module
class Module:
    @R.function
    def main(x6: R.Tensor((2,), "bool"), x9: R.Tensor((2,), "bool")):
        with R.dataflow():
            v10 = R.equal(x9, x6)
            R.output(v10)
        return (v10,)


target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
mod = Module
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X6, X9]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
