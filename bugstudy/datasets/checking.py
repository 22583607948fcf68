"""Hold a table's labels to a taxonomy."""

import pandas as pd

from bugstudy.datasets.columns import matching
from bugstudy.datasets.grid import name_rows, objects, some
from bugstudy.datasets.labels import has_lists, label_counts, respell, split_hint
from bugstudy.datasets.sheet import rename
from bugstudy.datasets.spelling import label_key
from bugstudy.errors import InputError
from bugstudy.taxonomy import Taxonomy

_MOST_SHOWN = 10


def name_dimensions(table: pd.DataFrame, taxonomy: Taxonomy) -> pd.DataFrame:
    """Rename each column that holds a dimension to that dimension's key."""
    renames: dict[str, str] = {}
    missing, headers = [], table.attrs["headers"]
    for key in taxonomy.columns:
        dimension = taxonomy.dimension(key)
        free = [name for name in table.columns if name not in renames]
        found = matching(key, free, headers)
        if not found and key == dimension.key and dimension.title:
            found = matching(dimension.title, free, headers)
        if len(found) > 1:
            raise InputError(
                f"{table.attrs['origin']}: {key} could be {' or '.join(map(repr, found))}. "
                f"Choose with --column '{key}={found[0]}'."
            )
        if found:
            renames[found[0]] = key
        elif key == dimension.key and not dimension.optional:
            missing.append(key)
    if not renames:
        raise InputError(
            f"{table.attrs['origin']} has no column for {' or '.join(taxonomy.keys)}, only "
            f"{some(list(table.columns), 20)}. Name one with --column {taxonomy.keys[0]}=HEADER."
        )
    if missing:
        table.attrs["notes"].append(
            f"No column holds {' or '.join(missing)}. "
            f"If one does, give --column {missing[0]}=HEADER."
        )
    return rename(table, renames)


def known_name(taxonomy: Taxonomy, key: str, label: str) -> str | None:
    for spelling in (label, label_key(label)):
        try:
            return taxonomy.resolve(key, spelling)
        except InputError:
            continue
    return next((n for n in taxonomy.categories(key) if label_key(n) == label_key(label)), None)


def resolve_known(column: pd.Series, taxonomy: Taxonomy) -> pd.Series:
    """Labels in the taxonomy's spelling. Unknown ones stay, for ``--where`` may drop their rows."""
    key = str(column.name)
    labels = list(label_counts(column))
    names = {label: known_name(taxonomy, key, label) or label for label in labels[:2000]}
    names |= {label: label for label in labels[2000:]}
    if has_lists(column):
        return respell(column, names, [])
    cells = objects((names.get(text, "") for text in column.to_numpy()), len(column))
    return pd.Series(cells, column.index, dtype=object, name=key)


def enforce(table: pd.DataFrame, taxonomy: Taxonomy) -> None:
    """Make each dimension a categorical, or refuse the labels that the taxonomy lacks."""
    keys = [key for key in taxonomy.columns if key in table]
    unknown = [
        (key, label)
        for key in keys
        for label in label_counts(table[key])
        if label not in taxonomy.categories(key)
    ]
    if unknown:
        raise InputError(_complaint(table, taxonomy, unknown))
    for key in keys:
        names = taxonomy.categories(key)
        table[key] = respell(table[key], dict(zip(names, names, strict=True)), names)
    for dimension in taxonomy.dimensions:
        sub_key = dimension.subcategory_key
        if dimension.key in table and sub_key and sub_key in table:
            _check_parents(table, taxonomy, dimension.key, sub_key)


def _complaint(table: pd.DataFrame, taxonomy: Taxonomy, unknown: list[tuple[str, str]]) -> str:
    lines = []
    for key, label in unknown[:_MOST_SHOWN]:
        column = table[key]
        rows = table[[label in cell for cell in column] if has_lists(column) else column == label]
        sheet = f" of sheet {rows.iloc[0].get('sheet')!r}" if "sheets" in table.attrs else ""
        try:
            taxonomy.resolve(key, label)
        except InputError as error:
            header = table.attrs["headers"].get(key, key)
            lines.append(f"{name_rows(rows.index)}{sheet}, column {header!r}: {error}")
    if len(unknown) > _MOST_SHOWN:
        lines.append(f"and {len(unknown) - _MOST_SHOWN} more unknown labels.")
    hints = [hint for key in dict(unknown) for hint in split_hint(table[key])]
    cure = "Mend the cell, or add the label to the taxonomy as a category or an alias."
    return f"{table.attrs['origin']}, " + "\n  ".join([*lines, *hints, cure])


def _check_parents(table: pd.DataFrame, taxonomy: Taxonomy, key: str, sub_key: str) -> None:
    if has_lists(table[key]) or has_lists(table[sub_key]):
        return
    parents = {name: taxonomy.parent(sub_key, name) for name in taxonomy.categories(sub_key)}
    expected = table[sub_key].astype(object).map(parents)
    wrong = expected.notna().to_numpy() & (expected.to_numpy() != table[key].to_numpy(dtype=object))
    if wrong.any():
        table.attrs["notes"].append(
            f"The {sub_key} belongs to another {key} in {name_rows(table.index[wrong])}; "
            "both are read as they stand."
        )
