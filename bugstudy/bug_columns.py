"""The columns that come before the labels in our own bug tables, with their pandas types."""

BEFORE_LABELS = {
    "bug_id": "str",
    "project": "category",
    "repo": "str",
    "number": "Int64",
    "sha": "str",
    "url": "str",
    "date": "datetime64[us]",
    "title": "str",
    "files": "object",
    "backport_of": "str",
    "stratum": "str",
    "weight": "float64",
}
