"""The passes under test, each as the Python that makes it, and how they are put in order."""

import random
from collections.abc import Sequence

_PLAIN = """AdjustMatmulOrder CanonicalizeBindings CombineParallelMatmul ConvertToDataflow
DataflowUseInplaceCalls DeadCodeElimination EliminateCommonSubexpr ExpandMatmulOfSum
ExpandTupleArguments FastMathTransform FoldBatchnormToConv2D FoldConstant FuseTransposeMatmul
InlinePrivateFunctions LambdaLift Normalize NormalizeGlobalVar RemoveRedundantReshape
RemoveUnusedOutputs RemoveUnusedParameters ReorderPermuteDimsAfterConcat ReorderTakeAfterMatmul
ToMixedPrecision ToNonDataflow DecomposeOpsForInference""".split()  # noqa: SIM905

GRAPH_PASSES = {
    **{name: f"relax.transform.{name}()" for name in _PLAIN},
    "ConvertLayout": 'relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})',
    "TopologicalSort": 'relax.transform.TopologicalSort("breadth-first", "from-outputs")',
}
# These work on lowered operators, and in this order.
LOWERING = ("LegalizeOps", "AnnotateTIROpPattern", "FoldConstant", "FuseOps", "FuseTIR")
PASSES = {
    **GRAPH_PASSES,
    **{name: f"relax.transform.{name}()" for name in (*LOWERING, "RewriteDataflowReshape")},
}
# These trade precision for speed, so results are held to the tolerance of float16.
LOSSY = {"ToMixedPrecision", "FastMathTransform"}
# These are meant to turn a batch normalization in training mode into one for inference.
FOR_INFERENCE = {"DecomposeOpsForInference", "FoldBatchnormToConv2D"}
# Shrinking keeps these only because another pass needs them.
PREPARATORY = {"LegalizeOps", "AnnotateTIROpPattern", "LambdaLift"}
_AFTER_FUSION = ("DeadCodeElimination", "CanonicalizeBindings", "RewriteDataflowReshape")


def is_sound(passes: Sequence[str]) -> bool:
    """Whether each pass finds what it needs: fused groups must be annotated, then merged."""
    fusing = [name for name in passes if name in LOWERING and name != "FoldConstant"]
    return "FuseOps" not in fusing or fusing == [n for n in LOWERING if n != "FoldConstant"]


def draw(rng: random.Random, wanted: Sequence[str], extra: Sequence[str]) -> tuple[str, ...]:
    """A pipeline with the passes that the program was made for, and the user's own."""
    chosen = [*wanted, *rng.sample(list(GRAPH_PASSES), rng.randint(0, 3))]
    chosen += rng.sample(extra, min(1, len(extra)))
    chosen = [name for name in dict.fromkeys(chosen) if name in GRAPH_PASSES or name in extra]
    rng.shuffle(chosen)
    if "FuseOps" in wanted or rng.random() < 0.6:
        chosen += [*LOWERING, *rng.sample(_AFTER_FUSION, rng.randint(0, 1))]
    return tuple(chosen)
