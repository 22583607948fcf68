"""Writes a program as TVMScript, in the operator-level dialect that TVM 0.25 to 0.27 share."""

import json
import math
from textwrap import indent

from bugstudy.fuzz.ops import OPS
from bugstudy.fuzz.ops.base import Array
from bugstudy.fuzz.program import SYMBOLIC_SIZE, Leaf, Node, Program


def literal(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return json.dumps(value) if isinstance(value, str) else repr(value)


def _tuple(items: list[str] | tuple[str, ...]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def _is_symbolic(program: Program) -> bool:
    return program.symbolic and any(SYMBOLIC_SIZE in leaf.array.shape for leaf in program.inputs)


def _type(array: Array, symbolic: bool) -> str:
    sizes = ['"n"' if symbolic and size == SYMBOLIC_SIZE else str(size) for size in array.shape]
    return f'R.Tensor({_tuple(sizes)}, "{array.dtype.name}")'


def _size(size: int, symbolic: bool) -> str:
    factors = []
    while symbolic and size > 0 and size % SYMBOLIC_SIZE == 0:
        factors.append("n")
        size //= SYMBOLIC_SIZE
    return " * ".join(factors + [str(size)] * (size != 1 or not factors))


def _call(node: Node, symbolic: bool) -> str:
    args = [_tuple(node.args)] if OPS[node.op].listed else list(node.args)
    if node.op == "full":
        args = [f"fill_value={args[0]}"]
    for key, value in node.attrs.items():
        if key == "shape":
            args.append(f"shape={_tuple([_size(size, symbolic) for size in value])}")
        elif key in ("on_value", "off_value"):
            args.append(f"{key}=R.prim_value({literal(value)})")
        else:
            args.append(f"{key}={literal(value)}")
    field = "" if node.field is None else f"[{node.field}]"
    return f"{node.name} = R.{node.op}({', '.join(args)}){field}"


def _block(head: str, lines: list[str]) -> str:
    return head + "\n" + indent("\n".join(lines), "    ")


def constants(program: Program) -> dict[str, Array]:
    """The arrays that the text refers to by name."""
    return {leaf.name.upper(): leaf.array for leaf in program.leaves if leaf.constant}


def _bind(leaf: Leaf) -> str:
    return f'{leaf.name} = R.const({leaf.name.upper()}, "{leaf.array.dtype.name}")'


def render(program: Program) -> str:
    symbolic = _is_symbolic(program)
    names = [leaf.name for leaf in program.inputs]
    types = [_type(leaf.array, symbolic) for leaf in program.inputs]
    parameters = [f"{name}: {type_}" for name, type_ in zip(names, types, strict=True)]
    head = f"@R.function\ndef main({', '.join(parameters)}):"
    calls = [_bind(leaf) for leaf in program.leaves if leaf.constant]
    calls += [_call(node, symbolic) for node in program.nodes]
    uses_n = any("n" in _size(s, symbolic) for n in program.nodes for s in n.attrs.get("shape", ()))
    declared = ["n = T.int64()"] * uses_n
    outputs = _tuple(program.outputs)
    dataflow = _block("with R.dataflow():", [*calls, f"R.output({', '.join(program.outputs)})"])
    picked = _tuple([f"result[{position}]" for position in range(len(program.outputs))])

    if program.form == "callee":
        # A tuple argument, an unused parameter and an unused result: passes remove each.
        packed = [f"packed: R.Tuple({', '.join(types)})", 'unused: R.Tensor((), "int32")']
        unpack = [f"{name} = packed[{position}]" for position, name in enumerate(names)]
        spare = f"return {_tuple([*program.outputs, program.outputs[0]])}"
        callee = f"@R.function(private=True)\ndef callee({', '.join(packed)}):"
        call = f'result = Module.callee(R.tuple({", ".join(names)}), R.const(0, "int32"))'
        functions = [
            _block(callee, [*declared, *unpack, dataflow, spare]),
            "",
            _block(head, [call, f"return {picked}"]),
        ]
    elif program.form == "closure":
        if len(program.outputs) == 1:
            outputs, picked = program.outputs[0], "(result,)"
        inner = _block("@R.function\ndef inner():", [dataflow, f"return {outputs}"])
        functions = [_block(head, [*declared, inner, "", "result = inner()", f"return {picked}"])]
    elif program.form == "branch":
        arm = [*calls, f"result = {outputs}"]
        arms = [_block('if R.const(True, "bool"):', arm), _block("else:", arm)]
        functions = [_block(head, [*declared, *arms, f"return {picked}"])]
    else:
        body = [dataflow] if program.form == "dataflow" else calls
        functions = [_block(head, [*declared, *body, f"return {outputs}"])]
    return _block("@I.ir_module\nclass Module:", functions) + "\n"
