import pytest

from bugstudy.suggest import diffs
from bugstudy.suggest.diffs import Edit
from bugstudy.suggest.edits import edit_kinds
from bugstudy.suggest.features import Case, describe
from bugstudy.suggest.words import report_words, words

SHOWN = """\
commit 1234567
    Fix the query

diff --git a/db/q.sql b/db/q.sql
--- a/db/q.sql
+++ b/db/q.sql
@@ -1,3 +1,3 @@ heading
 select 1
--- old comment
+++ new comment
 from t
diff --git a/gone.py b/gone.py
deleted file mode 100644
--- a/gone.py
+++ /dev/null
@@ -1 +0,0 @@
-x = 1
diff --git a/logo.png b/logo.png
Binary files a/logo.png and b/logo.png differ
"""


@pytest.mark.parametrize(
    "diff", [SHOWN, SHOWN.replace("\n", "\r\n"), SHOWN.replace("\n", "\x1b[m\n\x1b[1m")]
)
def test_a_diff_is_read_file_by_file_though_its_lines_look_like_headers(diff):
    assert [(change.path, change.edits) for change in diffs.parse(diff)] == [
        ("db/q.sql", [Edit(["-- old comment"], ["++ new comment"])]),
        ("gone.py", [Edit(["x = 1"], [])]),
        ("logo.png", []),
    ]


def test_a_diff_need_not_come_from_git():
    (change,) = diffs.parse("--- x.c.orig\t2020-01-01\n+++ x.c\t2020-01-02\n@@ -1 +1 @@\n-a\n+b\n")
    assert (change.path, change.edits) == ("x.c", [Edit(["a"], ["b"])])


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("n = size;", "n = static_cast<long>(size);", "adds a cast"),
        ("use(x);", "if (x) use(x);", "adds a condition"),
        ("get('strdies')", "get('strides')", "respells a word"),
        ("v.resize(n);", "v.reserve(n);", "calls another function"),
        ("copy(a, b)", "copy(b, a)", "reorders tokens"),
        ("go();", "std::lock_guard g(m); go();", "adds a lock"),
    ],
)
def test_the_kind_of_edit_is_named(old, new, kind):
    assert kind in edit_kinds([Edit([old], [new])])
    assert kind not in edit_kinds([Edit(["x = 1"], ["x = 2"])])


def test_what_a_test_adds_is_kept_apart_from_the_fix():
    changes = [
        diffs.parse_patch("src/op.py", "@@ -1 +1 @@\n-f(alpha)\n+f(beta)\n"),
        diffs.parse_patch("tests/test_op.py", "@@ -0,0 +1 @@\n+with pytest.raises(Gamma):\n"),
    ]
    features = describe(Case(changes=changes))
    assert set(features["net"]) == {"alpha", "beta"}
    assert set(features["checks"]) == {"expects an error"}


def test_names_are_split_into_words():
    assert words("getOutputShapes in PyTorch_int64") == [
        *("get", "output", "shape", "in", "pytorch", "int"),
    ]


def test_a_report_keeps_its_error_and_loses_its_dump():
    report = "Compiling breaks\n%0 = add(%x, %y) /* ty=float32 */;\nValueError: x[0] != y[1] (2)"
    assert report_words(report) == ["compiling", "break", "value", "error"]
