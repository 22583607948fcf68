"""Name the kinds of edit in a diff: a cast, a guard, one changed token, and so on."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from bugstudy.suggest.diffs import Edit

_TOKEN = re.compile(
    r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d[\w.]*|\w+|[<>=!+*/-]=|&&|\|\||->|<<|\S"""
)
_COMMENT = re.compile(
    r"^\s*(//|/\*|\*\s|\*/|\*$|#(?!\s*(if|el|endif|include|define|pragma))).*|\s// .*"
)
_ARITHMETIC = frozenset(["+", "-", "*", "/", "%", "+=", "-=", "*=", "/="])
_COMPARISON = frozenset(["<", ">", "<=", ">=", "==", "!="])
_LOGICAL = frozenset(["&&", "||", "!", "and", "or", "not"])

_CONSTRUCTS = {
    "a cast": r"cast\w*\s*[<(]|Cast\w*\s*[<(]|astype|\b(int|float|bool|str|list|tuple)\(",
    "a type test": r"isinstance|\.as<|IsInstance|\bisa<|dyn_cast|dynamic_\w*cast|[ai]s_type",
    "a condition": r"\b(if|elif)\b",
    "an else branch": r"\belse\b",
    "a loop": r"\b(for|while)\b",
    "a return": r"\breturn\b",
    "a jump": r"\b(continue|break)\b",
    "an assertion": r"assert|ASSERT|CHECK|_ERR|\bexpect[A-Z]",
    "a throw": r"\b(throw|raise)\b|FATAL|unreachable",
    "a handler": r"\b(try|catch|except)\b",
    "logging": r"\bD?LOG\(|logg\w+\.|warn|print",
    "a lock": r"mutex|(?<![a-zA-Z])lock|atomic|thread_local",
    "an import": r"^\s*(#\s*include|import |from \S+ import)",
    "a preprocessor switch": r"^\s*#\s*(if|el|define)",
    "a version test": r"(?i:version)|hasattr",
    "a null test": r"is (not )?None|[=!]= nullptr|\.defined\(\)|\.empty\(\)",
    "a function": r"^\s*def |^\s{0,2}[\w:<>*&]+ [\w:*&]+\(.*[{,]$",
    "an assignment": r"^[^(\n]*[\w\]] = ",
    "a call statement": r"^\s*[\w.:>-]+\(.*\);?$",
}
_CONSTRUCT_RULES = {name: re.compile(rule, re.MULTILINE) for name, rule in _CONSTRUCTS.items()}
_TEST_CHECKS = {
    "compares numbers": r"allclose|all_close|almost_equal|_NEAR|isEqual|FLOAT_EQ",
    "compares programs": r"structural_equal|alpha_equal|graph_equal|count_ops|countNode",
    "compares values": r"_EQ\b|assert .*==|assert_equal",
    "expects an error": r"raises|THROW|DEATH|xfail|\bcatch\b|\bexcept\b|FAIL\(",
    "calls a helper that verifies": r"\b(verify|check|compare)\w*\(",
    "is a new test": r"def test|\bTEST\w*\(|_TEST\(",
}


def code_lines(lines: Sequence[str]) -> list[str]:
    return [code for line in lines if (code := _COMMENT.sub("", line).rstrip())]


def tokens(lines: Sequence[str]) -> list[str]:
    return _TOKEN.findall("\n".join(lines))


def size_class(count: int) -> str:
    """A count as a range that doubles: 0, 1, 2 to 3, 4 to 7, and so on."""
    low = 2 ** min(int(math.log2(count)), 8) if count else 0
    return str(low) if low < 2 else "256 or more" if low == 256 else f"{low} to {2 * low - 1}"


def _token_kind(token: str) -> str | None:
    if token[0] in "\"'":
        return "a string"
    if token[0].isdigit():
        return "a number"
    if token in _ARITHMETIC:
        return "arithmetic"
    if token in _COMPARISON:
        return "a comparison"
    if token in _LOGICAL:
        return "a logical operator"
    if token.lower() in ("true", "false", "none", "nullptr"):
        return "a constant"
    if token == ",":
        return "an argument"
    return "a name" if token[0].isalpha() or token[0] == "_" else None


def _replacement(old: list[str], new: list[str]) -> Iterator[str]:
    """What a rewrite of a few lines changed, once their common start and end are set aside."""
    start = 0
    while start < min(len(old), len(new)) and old[start] == new[start]:
        start += 1
    end = 0
    while end < min(len(old), len(new)) - start and old[-1 - end] == new[-1 - end]:
        end += 1
    before, gone, come = old[:start], old[start : len(old) - end], new[start : len(new) - end]
    if len(gone) == len(come) == 1:
        yield "replaces one token"
        if len(gone[0]) > 3 and SequenceMatcher(None, gone[0], come[0]).ratio() > 0.8:
            yield "respells a word"
        if end and old[-end] == "(":
            yield "calls another function"
    if Counter(gone) == Counter(come):
        yield "reorders tokens"
    if before[:1] in (["if"], ["elif"], ["while"]):
        yield "changes a condition"
    elif before.count("(") > before.count(")"):
        yield "changes a call's arguments"
    elif "=" in before:
        yield "changes an assigned value"


def edit_kinds(edits: Sequence[Edit]) -> dict[str, float]:
    """Kinds of edit, each weighted by how much of the change it makes up."""
    kinds: dict[str, float] = {}
    local: Counter[str] = Counter()
    real = 0
    for edit in edits:
        old, new = tokens(edit.removed), tokens(edit.added)
        if old != new:
            real += 1
            local.update(
                _replacement(old, new)
                if old and new
                else ["only adds lines" if new else "only deletes lines"]
            )
    kinds.update({kind: math.sqrt(count / real) for kind, count in local.items()})

    removed = [line for edit in edits for line in edit.removed]
    added = [line for edit in edits for line in edit.added]
    old_text, new_text = "\n".join(removed), "\n".join(added)
    lines = max(len(removed), len(added))
    for name, rule in _CONSTRUCT_RULES.items():
        was, now = len(rule.findall(old_text)), len(rule.findall(new_text))
        if was or now:
            verb = "adds" if now > was else "removes" if now < was else "changes"
            kinds[f"{verb} {name}"] = min(1, (abs(now - was) or now) / lines) ** 0.25

    old_count, new_count = Counter(tokens(removed)), Counter(tokens(added))
    net = (old_count - new_count) + (new_count - old_count)
    by_kind: Counter[str | None] = Counter()
    for token, count in net.items():
        by_kind[_token_kind(token)] += count
    for kind, count in by_kind.items():
        if kind:
            kinds[f"touches {kind}"] = math.sqrt(count / net.total())
    return kinds


def checks_in_tests(added: Sequence[str]) -> list[str]:
    """What the lines added to tests assert."""
    text = "\n".join(added)
    return [name for name, rule in _TEST_CHECKS.items() if re.search(rule, text)]
