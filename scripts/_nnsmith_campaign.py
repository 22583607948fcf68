"""NNSmith against TVM's ONNX front end, for bench_fuzz.py. Runs in NNSmith's own environment.

Usage: python _nnsmith_campaign.py CPU_SECONDS SEED FOLDER
Writes FOLDER/outcomes.json, and the model and inputs of each test that did not pass.
"""

import functools
import gc
import json
import os
import resource
import signal
import sys
import traceback
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
import tvm
from nnsmith.graph_gen import model_gen
from nnsmith.materialize import Model
from nnsmith.narrow_spec import auto_opset
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def compile_and_compare(model: onnx.ModelProto, inputs: dict, expected: dict) -> dict:
    phase = "pass from_onnx"
    try:
        mod = relax.transform.DecomposeOpsForInference()(from_onnx(model))
        phase = "build codegen"
        executable = relax.build(relax.get_pipeline("zero")(mod), "llvm")
        machine = relax.VirtualMachine(executable, tvm.cpu())
        phase = "run"
        results = machine["main"](*(tvm.runtime.tensor(inputs[x.name]) for x in model.graph.input))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        return {
            "status": "error",
            "phase": phase,
            "error": type(error).__name__,
            "message": str(error)[:2000],
            "frames": [(frame.filename, frame.lineno, frame.name) for frame in frames[-12:]],
        }
    results = results if len(model.graph.output) > 1 else [results]
    for output, result in zip(model.graph.output, results, strict=True):
        actual = result.numpy() if hasattr(result, "numpy") else np.array(result)
        wanted = expected[output.name]
        # NNSmith's own tolerances; like NNSmith, skip a test whose oracle is not finite.
        if all(np.isfinite(array).all() for array in expected.values()) and (
            actual.shape != wanted.shape or not np.allclose(actual, wanted, 1e-2, 1e-3)
        ):
            maker = next(node.op_type for node in model.graph.node if output.name in node.output)
            return {"status": "mismatch", "phase": "run", "message": maker}
    return {"status": "ok", "phase": "run"}


def in_child(*test: object) -> dict:
    read_end, write_end = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (20, 25))
            os.write(write_end, json.dumps(compile_and_compare(*test)).encode())
        finally:
            os._exit(0)
    os.close(write_end)
    with os.fdopen(read_end) as pipe:
        reply = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if reply:
        return json.loads(reply)
    error = signal.Signals(-code).name if code < 0 else f"exit {code}"
    return {"status": "hang" if error == "SIGXCPU" else "died", "phase": "TVM", "error": error}


def main() -> None:
    budget, seed, folder = float(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    # NNSmith 0.1.0 predates the exporter that PyTorch now uses by default.
    torch.onnx.export = functools.partial(torch.onnx.export, dynamo=False)
    model_type = Model.init("onnx", "cpu")
    model_type.add_seed_setter()
    opset = auto_opset(model_type, None)
    gc.freeze()
    # Its start-up is not held against it.
    start, outcomes = cpu_seconds(), []
    while cpu_seconds() - start < budget:
        index = len(outcomes)
        try:
            graph = model_gen(opset, "symbolic-cinit", max_nodes=5, seed=seed * 10**6 + index)
            model = model_type.from_gir(graph.make_concrete())
            model.refine_weights()
            oracle, exported = model.make_oracle(), model.native_model
        except Exception as error:
            outcomes.append({"status": "not made", "phase": "NNSmith", "message": str(error)[:200]})
            continue
        outcomes.append(in_child(exported, oracle.input, oracle.output))
        if outcomes[-1]["status"] != "ok":
            onnx.save(exported, folder / f"{index}.onnx")
            np.savez(folder / f"{index}.npz", **(oracle.input | oracle.output))
    result = {"cpu_seconds": cpu_seconds() - start, "outcomes": outcomes}
    (folder / "outcomes.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
