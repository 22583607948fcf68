"""Fixes that a table counts twice: once as the original, and once as its backport."""

import pandas as pd


def _references(bugs: pd.DataFrame) -> list[pd.Series]:
    """Each way to refer to a row's item: ``owner/name#123`` and ``owner/name@d58b733``."""
    if "repo" not in bugs:
        return []
    repo = bugs["repo"].astype("str")
    names = [repo + "#" + bugs["number"].astype("str")] if "number" in bugs else []
    if "sha" in bugs:
        names.append(repo + "@" + bugs["sha"].astype("str").str[:7])
    return names


def _originals(bugs: pd.DataFrame) -> pd.Series:
    named = bugs["backport_of"].dropna().astype("str")
    return named.str.replace(r"(@\w{7})\w+$", r"\1", regex=True)


def double_counted(bugs: pd.DataFrame) -> pd.Series:
    """Which rows are backports whose original is in the table too."""
    twice = pd.Series(False, index=bugs.index)
    if "backport_of" in bugs and (is_backport := bugs["backport_of"].notna()).any():
        present = {name for names in _references(bugs) for name in names.tolist()}
        twice[is_backport.to_numpy()] = _originals(bugs).isin(present).to_numpy()
    return twice


def backported(bugs: pd.DataFrame) -> pd.Series:
    """Which rows are originals whose backport is in the table too."""
    twice = pd.Series(False, index=bugs.index)
    if "backport_of" in bugs:
        for names in _references(bugs):
            twice |= names.isin(_originals(bugs)).to_numpy()
    return twice
