"""Faulty passes, as a user would give them to ``--passes``. Each is set off by one operator."""

import os
import signal
import time

import tvm
from tvm import relax


def uses(mod, op):
    return f"R.{op}(" in mod.script()


@relax.expr_functor.mutator
class OperandSwapper(relax.PyExprMutator):
    def visit_call_(self, call):
        call = self.visit_expr_post_order(call)
        if getattr(call.op, "name", "") == "relax.subtract":
            return relax.op.subtract(call.args[1], call.args[0])
        return call


@relax.transform.function_pass(opt_level=0)
def SwapsOperands(function, mod, ctx):
    return OperandSwapper(mod).visit_expr(function)


@tvm.transform.module_pass(opt_level=0)
def Segfaults(mod, ctx):
    if uses(mod, "subtract"):
        signal.signal(signal.SIGSEGV, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGSEGV)
    return mod


@tvm.transform.module_pass(opt_level=0)
def Spins(mod, ctx):
    while uses(mod, "subtract"):
        pass
    return mod


@tvm.transform.module_pass(opt_level=0)
def Sleeps(mod, ctx):
    time.sleep(600)
    return mod


@tvm.transform.module_pass(opt_level=0)
def Hoards(mod, ctx):
    bytes(8 << 30)
    return mod


@tvm.transform.module_pass(opt_level=0)
def Refuses(mod, ctx):
    raise ValueError("This layout is not supported.")
