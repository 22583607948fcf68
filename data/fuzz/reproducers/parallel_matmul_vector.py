"""ValueError in CombineParallelMatmul at op_common.cc:184

ValueError: In ir.Op(span=None, ty=ir.Type(span=None), name='relax.split',
description='', arguments=(ir.ArgumentInfo(name='x', type_info='Tensor',
description='The input tensor.'),), attrs_type_key='relax.attrs.SplitAttrs',
num_inputs=1, support_level=10), the input axis 1 is out of range. The inpu

Found by bugstudy fuzz in TVM 0.27.0.post1. Exits with an error while the bug is there.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

X1 = np.array([-1.0, 0.08], "float32")
X2 = np.array([-0.03, 0.1, -1.39, 0.66], "float32").reshape((2, 2))
X5 = np.array([0.22, -1.56, 0.99, 1.41], "float32").reshape((2, 2))


@I.ir_module
class Module:
    @R.function
    def main(
        x1: R.Tensor((2,), "float32"),
        x2: R.Tensor((2, 2), "float32"),
        x5: R.Tensor((2, 2), "float32"),
    ):
        with R.dataflow():
            v3 = R.matmul(x1, x2)
            v6 = R.matmul(x1, x5)
            R.output(v3, v6)
        return (v3, v6)


target = tvm.target.Target({"kind": "llvm", "opt-level": 3})
mod = Module
with target:
    mod = relax.transform.CombineParallelMatmul()(mod)
machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())
inputs = [X1, X2, X5]
arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]
results = [tensor.numpy() for tensor in machine["main"](*arguments)]
