"""Split prose and code into words, and say which topics of programming the words belong to.

A topic pools words that a few hundred labelled bugs are too few to link. No topic is tied to a
category: the model learns that from the labels, under whatever taxonomy.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

TOPICS = {
    "element types": "dtype float fp int uint bool boolean double half bfloat precision elem "
    "element datatype signed unsigned long char bit scalar integer",
    "types": "type typed typing dtype datatype ty cast casting astype convert conversion "
    "isinstance downcast upcast",
    "shapes": "shape dim dimension ndim rank axis axe layout nchw nhwc broadcast reshape pad "
    "padding stride squeeze transpose channel oshape dshape ishape flatten height width dilation",
    "errors": "error err exception throw raise assert assertion check dcheck icheck catch try "
    "except fatal abort warn warning message msg verify verification validate validation "
    "unsupported invalid expect report log logging logger",
    "concurrency": "thread threading mutex lock deadlock race atomic concurrent concurrency "
    "parallel sync synchronize barrier tsan async future promise multithread multiprocessing",
    "building": "build cmake compile compilation link linker linking install gcc clang msvc "
    "makefile docker header include flag dependency werror wheel package packaging lib library",
    "versions": "version compat compatibility compatible incompatible upgrade deprecated "
    "deprecate deprecation newer older old latest legacy backward opset release import",
    "platforms": "window win macos mac osx apple linux ubuntu centos android platform msvc",
    "arithmetic": "div divide division mod modulo floor ceil round rounding overflow underflow "
    "nan inf zero sqrt exp pow calculation calculate computation formula numerical numeric "
    "epsilon eps negative min max abs scale gradient",
    "initial values": "init initialize initialization initialized uninitialized default assign "
    "assignment value variable reset unset undefined",
    "names and spelling": "typo spelling misspell misspelled rename name naming",
    "calls": "api call argument arg param parameter signature usage use instead method",
    "optimization": "pass fuse fusion fused fold folding optimization optimize optimizer opt "
    "simplify simplifier simplification rewrite eliminate elimination dce cse sink merge inline "
    "partition partitioner pattern mutator visitor visit",
    "logic": "logic algorithm order case handle handling recursion recursive loop nested "
    "duplicate multiple traversal",
    "memory": "memory leak alloc allocate allocation free buffer pointer ptr nullptr null asan",
    "crashes": "crash segfault segv sigsegv segmentation abort traceback exception fail failure "
    "failed assertion fatal backtrace dumped",
    "wrong results": "wrong incorrect incorrectly correct correctly correctness result accuracy "
    "mismatch output inconsistent nan different",
    "speed": "performance perf slow slower slowdown speed speedup fast faster regression leak "
    "latency efficient inefficient exponential quadratic redundant",
    "hangs": "hang hanging infinite forever deadlock stuck timeout endless",
    "model import": "frontend importer loader onnx tensorflow tf tflite pytorch torch kera mxnet "
    "caffe coreml darknet converter",
    "hardware": "codegen llvm cuda opencl vulkan metal rocm gpu cpu arm backend kernel runtime "
    "device spirv schedule jit target",
}
_TOPICS_OF: dict[str, tuple[str, ...]] = {}
for _topic, _members in TOPICS.items():
    for _word in _members.split():
        _TOPICS_OF[_word] = (*_TOPICS_OF.get(_word, ()), _topic)

_NAME = re.compile(r"[^\W\d]\w*")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_]+")
#: Names whose capitals are no word boundaries.
_BRAND = re.compile(r"PyTorch|TensorFlow|TFLite|MXNet|CoreML|OpenCL|CMake|NaN|DType|UInt|[mM]acOS")
_NOISE = re.compile(
    r"^[ \t]*(co-authored-by|signed-off-by|change-id|reviewed[ -]by|pulled by|fbshipit-source-id"
    r"|differential revision|pull request resolved):.*|https?://\S+|\b0x[0-9a-f]+|\b[0-9a-f]{12,}"
    r"|^(summary|test plan|documentation):|^merge (pull request|branch|remote).*",
    re.IGNORECASE | re.MULTILINE,
)
_FILLERS = frozenset(
    re.findall(
        r"\w+", "an and are as at be by for from has in is it of on or that the this to we with"
    )
)
_SYMBOL = re.compile(r"[^A-Za-z ,.'`*\x80-\U0010ffff-]")
_FAILURE = re.compile(r"error|exception|traceback|fail|fault|abort", re.IGNORECASE)
#: About the length of a long commit message, which is what the labelled bugs mostly have.
_MOST_WORDS = 250


@lru_cache(maxsize=2**17)
def parts(name: str) -> tuple[str, ...]:
    """``getOutputShapes`` as ``get``, ``output``, ``shape``."""
    plain = _BRAND.sub(lambda brand: f"_{brand[0].lower()}_", name)
    found = (part.lower() for part in _PART.findall(plain))
    return tuple(_singular(part) for part in found if len(part) > 1)


def _singular(word: str) -> str:
    plural = len(word) > 3 and word[-1] == "s" and not word.endswith(("ss", "is", "us", "os"))
    return word[:-1] if plural else word


def words(text: str) -> list[str]:
    return [part for name in _NAME.findall(text) for part in parts(name)]


def prose_words(text: str) -> list[str]:
    """The words of a title or a message, without sign-offs, addresses and hashes."""
    return [word for word in words(_NOISE.sub(" ", text)) if word not in _FILLERS]


def report_words(text: str) -> list[str]:
    """The opening words of a text, less the dumps and stack frames that would drown them."""
    lines = dict.fromkeys(line.strip() for line in text.splitlines())
    kept = [
        line
        for line in lines
        if len(_SYMBOL.findall(" ".join(line.split()))) <= max(1, 0.1 * len(line))
        or _FAILURE.search(line)
    ]
    return prose_words("\n".join(line[:1000] for line in kept))[:_MOST_WORDS]


def topics(found: Iterable[str]) -> Counter[str]:
    return Counter(topic for word in found for topic in _TOPICS_OF.get(word, ()))
