"""A made-up fix to a made-up compiler, for the screenshot and the benchmark."""

from datetime import datetime

from bugstudy.store.records import CommentRecord, FileRecord, LinkRecord, ThreadRecord

REPO = "example/tensorc"

_REPORT = """\
Importing a channels-last model stops at the first pooling layer:

```
Traceback (most recent call last):
  File "import_model.py", line 12, in <module>
    graph = tensorc.from_onnx(model)
{frames}  File "tensorc/frontend/onnx.py", line 215, in convert_avg_pool
    return ops.avg_pool2d(data, window, channels=channels)
ShapeError: avg_pool2d expects 224 channels, but its input has 3
```
""".format(
    frames='  File "tensorc/frontend/walk.py", line 48, in visit\n    return step(node)\n' * 9
)

_SOURCE = """\
@@ -211,5 +211,5 @@ def convert_avg_pool(node, data, layout):
     window = node.attribute("kernel_shape")
     if len(window) != 2:
         raise Unsupported("only 2-D pooling can be imported")
-    channels = data.shape[1]
+    channels = data.shape[layout.index("C")]
     return ops.avg_pool2d(data, window, channels=channels)
"""

_TEST = """\
@@ -88,0 +89,4 @@ def test_avg_pool():
+def test_avg_pool_with_channels_last():
+    model = pooling_model(shape=(1, 224, 224, 3), layout="NHWC")
+    graph = tensorc.from_onnx(model)
+    assert graph.output.shape == (1, 112, 112, 3)
"""


def report(number: int) -> ThreadRecord:
    return ThreadRecord(
        kind="issue",
        number=number,
        title="ShapeError when importing an NHWC model",
        state="closed",
        body=_REPORT,
        author="user-a",
        created_at=datetime(2024, 3, 4),
    )


def fix(number: int, *, closes: int, more_files: tuple[FileRecord, ...] = ()) -> ThreadRecord:
    day = datetime(2024, 3, 6)
    return ThreadRecord(
        kind="pull_request",
        number=number,
        title="[ONNX] Fix the channel axis of average pooling",
        state="closed",
        body=f"The channels were read from axis 1, which holds only for `NCHW`. Fixes #{closes}.",
        author="developer-a",
        merged_at=day,
        landed=True,
        tags=["frontend"],
        links=[LinkRecord("closes", f"{REPO}#{closes}")],
        comments=[
            CommentRecord(
                github_id=1, author="developer-b", created_at=day, body="And `max_pool`?"
            ),
            CommentRecord(github_id=2, author="developer-a", created_at=day, body="It is right."),
            CommentRecord(github_id=3, author="ci", is_bot=True, body="All checks passed."),
        ],
        files=[
            FileRecord(path="tensorc/frontend/onnx.py", patch=_SOURCE, additions=1, deletions=1),
            FileRecord(path="tests/test_onnx.py", patch=_TEST, additions=4),
            *more_files,
        ],
    )
