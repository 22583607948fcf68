"""Writes a failure as a script that needs only TVM and NumPy."""

import re
import textwrap

import numpy as np

from bugstudy.fuzz import tvmscript
from bugstudy.fuzz.failures import Failure
from bugstudy.fuzz.ops.base import Array
from bugstudy.fuzz.worker import pipeline

_TYPE_CHECK = """\
main = Module["main"]
types = (main.ret_ty if hasattr(main, "ret_ty") else main.ret_struct_info).fields
for inferred, result in zip(types, results, strict=True):
    print("inferred", inferred, "and got", result.dtype, result.shape)
    assert str(getattr(inferred.dtype, "dtype", inferred.dtype)) == result.dtype.name
    assert inferred.ndim in (-1, result.ndim)
    for size, actual in zip(getattr(inferred.shape, "values", ()), result.shape, strict=False):
        assert getattr(size, "value", actual) == actual"""

_VALUE_CHECK = """\
print("got", result, "expected", expected, sep="\\n")
assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
error = np.nan_to_num(np.abs(result.astype("float64") - expected), nan=np.inf, posinf=np.inf)
assert ((result == expected) | ((tolerance > 0) & (error <= tolerance))).all()"""

_INPUT_CHECK = """\
for before, after in zip(inputs, arguments, strict=True):
    np.testing.assert_array_equal(after.numpy(), before)"""


def _array(array: Array) -> str:
    dtype = f'"{array.dtype.name}"'
    if not array.size:
        return f"np.zeros({array.shape}, {dtype})"
    # str() of a NumPy scalar is the shortest text that reads back as the same number.
    numbers = ", ".join(re.sub("inf|nan", r"np.\g<0>", str(number)) for number in array.flat)
    if len(numbers) > 40:
        lines = textwrap.wrap(numbers, 92, break_on_hyphens=False)
        numbers = "\n" + textwrap.indent("\n".join(lines), "    ") + "\n"
    text = f"np.array([{numbers}], {dtype})"
    text += "" if array.ndim == 1 else f".reshape({array.shape})"
    return text + "  # fmt: skip" * ("\n" in text)


def _checks(failure: Failure) -> list[str]:
    if failure.oracle == "type":
        return [_TYPE_CHECK]
    if failure.key == "input overwritten":
        return [_INPUT_CHECK]
    lines = []
    for name, (expected, allowed) in failure.expected.items():
        rounded = np.array([float(f"{limit:.2g}") for limit in allowed.flat]).reshape(allowed.shape)
        lines += [
            f"result = results[{failure.program.outputs.index(name)}]",
            f"expected = {_array(expected)}",
            f"tolerance = {_array(rounded) if rounded.any() else 0}",
            _VALUE_CHECK,
        ]
    return lines


def script(failure: Failure, title: str, version: str, seconds: int, plugin: str = "") -> str:
    """``plugin`` is the source of the user's own passes, which the script then carries."""
    program = failure.program
    module = tvmscript.render(program)
    about = f"Found by bugstudy fuzz in TVM {version}. Exits with an error while the bug is there."
    text = "\n\n".join(textwrap.fill(part, 88) for part in (title, failure.detail, about))
    lines = ['"""' + text.replace("\\", "/").replace('"', "'") + '\n"""', ""]
    if failure.oracle == "hang":
        lines += ["import resource", "import signal", ""]
    lines += ["import numpy as np", "import tvm", "from tvm import relax"]
    lines += ["from tvm.script import ir as I", "from tvm.script import relax as R"]
    lines += ["from tvm.script import tirx as T"] * ("T.int64" in module) + [""]
    if failure.oracle == "hang":
        lines += [f"resource.setrlimit(resource.RLIMIT_CPU, ({seconds}, {seconds + 5}))"]
        lines += [f"signal.alarm({20 * seconds})", ""]
    if plugin:
        lines += [re.sub(r"(?m)^from __future__ .*$", "", plugin).strip(), ""]
    arrays = {leaf.name.upper(): leaf.array for leaf in program.leaves}
    lines += [f"{name} = {_array(array)}" for name, array in arrays.items()]
    level = 3 if failure.optimized else 0
    lines += ["", "", module, ""]
    lines += [f'target = tvm.target.Target({{"kind": "llvm", "opt-level": {level}}})']
    lines += ["mod = Module"]
    if steps := pipeline(program):
        lines += ["with target:", *(f"    mod = {maker}(mod)" for _, maker in steps)]
    if failure.oracle == "ill-formed":
        lines += ["assert relax.analysis.well_formed(mod) is not False"]
    lines += [
        "machine = relax.VirtualMachine(relax.build(mod, target), tvm.cpu())",
        f"inputs = [{', '.join(leaf.name.upper() for leaf in program.inputs)}]",
        "arguments = [tvm.runtime.tensor(np.array(array)) for array in inputs]",
        'results = [tensor.numpy() for tensor in machine["main"](*arguments)]',
        *_checks(failure),
    ]
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)) + "\n"
