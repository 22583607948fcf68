"""Each printed number beside the one that the workbook's rows give."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd

from bugstudy.analysis.results import result
from bugstudy.analysis.stats import spearman
from bugstudy.paper.printed import SUBCAUSE_TABLES, categories, printed

STATUSES = ("match", "erratum", "differs", "not-derivable", "not-checked")
_COLUMNS = ["project", "date", "root_cause", "subcause", "symptom", "stage", "framework"]

Value = int | float | str


@dataclass(frozen=True)
class Number:
    check: str
    published: Value
    computed: Value | None
    #: ``exact``, ``percent``, ``correlation``, ``above`` (a bound) or ``quoted``.
    kind: str = "exact"
    #: The name of its LaTeX macro, if it stands in the paper's text.
    macro: str = ""
    #: The known correction, where the paper slipped.
    correction: float | None = None

    def status(self, have_rows: bool) -> str:
        if self.kind == "quoted":
            return "not-derivable"
        if not have_rows:
            return "not-checked"
        if self.computed is None:
            return "differs"
        if self._agrees():
            return "match"
        slipped = self.correction is not None and round(float(self.computed), 3) == self.correction
        return "erratum" if slipped else "differs"

    def _agrees(self) -> bool:
        if self.kind == "exact" or self.computed is None:
            return self.computed == self.published
        if self.kind == "above":
            return float(self.computed) > float(self.published)
        return abs(float(self.computed) - float(self.published)) <= 0.005 + 1e-9 or self.truncated

    @property
    def truncated(self) -> bool:
        """Whether the paper cut a percentage off at two decimals where rounding goes up."""
        if self.kind != "percent" or self.computed is None:
            return False
        return 0.005 + 1e-9 < float(self.computed) - float(self.published) < 0.01 - 1e-9


class _Rows:
    def __init__(self, bugs: pd.DataFrame | None) -> None:
        bugs = pd.DataFrame(columns=_COLUMNS) if bugs is None else bugs
        self._dates = bugs["date"]
        self._bugs = bugs.drop(columns="date").filter(_COLUMNS).astype("str").fillna("")
        self._columns = {name: cells.to_numpy(dtype=str) for name, cells in self._bugs.items()}

    def _matching(self, wanted: dict[str, Any]) -> Any:
        keep = self._columns["project"] != ""
        for column, labels in wanted.items():
            names = [labels] if isinstance(labels, str) else labels
            keep = keep & (sum(self._columns[column] == name for name in names) > 0)
        return keep

    def count(self, **wanted: Any) -> int:
        return int(self._matching(wanted).sum())

    def percent(
        self, column: str, label: Any, among: Sequence[str] = (), **wanted: Any
    ) -> float | None:
        base = self.count(**{column: among or categories(column)}, **wanted)
        return 100 * self.count(**{column: label}, **wanted) / base if base else None

    def first_date(self, project: str) -> str | None:
        dates = self._dates[self._matching({"project": project})].dropna()
        return dates.min().date().isoformat() if len(dates) else None

    def correlation(self, column: str, projects: Sequence[str]) -> float | None:
        used = [name for name in categories(column) if self.count(**{column: name})]
        sides = [[self.count(project=p, **{column: name}) for name in used] for p in projects]
        rho = float(spearman(*sides)) if used else math.nan
        return None if math.isnan(rho) else rho


def numbers(bugs: pd.DataFrame | None) -> list[Number]:
    """Every printed number. Without ``bugs``, the computed values mean nothing."""
    rows, paper = _Rows(bugs), printed()
    parts = (_table1, _counts, _percentages, _correlations, _text, _quoted)
    return [number for part in parts for number in part(rows, paper)]


def _table1(rows: _Rows, paper: dict[str, Any]) -> Iterator[Number]:
    table = paper["table1"]
    for at, project in enumerate(paper["projects"]):
        place, name = f"table1: {project}", project.capitalize()
        yield Number(f"{place} / window start", table["start"][at], rows.first_date(project))
        yield Number(f"{place} / window end", table["end"][at], None, "quoted")
        candidates = table["candidates"][at]
        yield Number(f"{place} / candidates", candidates, None, "quoted", f"Candidates{name}")
        bugs = rows.count(project=project)
        yield Number(f"{place} / bugs", table["bugs"][at], bugs, macro=f"Bugs{name}")
    yield Number("table1: all / candidates", table["all_candidates"], None, "quoted", "Candidates")
    yield Number("table1: all / bugs", table["all_bugs"], rows.count(), macro="Bugs")


def _counts(rows: _Rows, paper: dict[str, Any]) -> Iterator[Number]:
    columns = {"figure2": "root_cause", **dict.fromkeys(SUBCAUSE_TABLES, "subcause")}
    for key, column in {**columns, "table5": "symptom"}.items():
        for label, counts in paper[key].items():
            for project, count in zip(paper["projects"], counts, strict=True):
                computed = rows.count(project=project, **{column: label})
                yield Number(f"{key}: {label} / {project}", count, computed)
    for project, count in zip(paper["projects"], paper["wrong_api"]["together"], strict=True):
        computed = rows.count(project=project, subcause=paper["wrong_api"]["kinds"])
        yield Number(f"table3: Wrong API, all kinds / {project}", count, computed)
    for cause, counts in paper["table6"].items():
        for symptom, count in zip(paper["table6_columns"], counts, strict=True):
            wanted = {} if symptom == "Total" else {"symptom": symptom}
            computed = rows.count(root_cause=cause, **wanted)
            yield Number(f"table6: {cause} / {symptom}", count, computed)


def _percentages(rows: _Rows, paper: dict[str, Any]) -> Iterator[Number]:
    for stage, shares in paper["figure6"].items():
        for project, share in zip(paper["projects"], shares, strict=True):
            computed = rows.percent("stage", stage, project=project)
            macro = f"{stage.split()[0].replace('-', '')}{project.capitalize()}Percent"
            macro = macro.replace("Model", "ModelLoading")
            yield Number(f"figure6: {stage} / {project} (%)", share, computed, "percent", macro)
    named = rows.count(framework=categories("framework"))
    yield Number("frameworks: bugs", paper["framework_bugs"], named, macro="FrameworkBugs")
    for name, share in paper["frameworks"].items():
        macro = f"{name.replace('2', 'Two')}Percent"
        computed = rows.percent("framework", name)
        yield Number(f"frameworks: {name} (%)", share, computed, "percent", macro)


def _correlations(rows: _Rows, paper: dict[str, Any]) -> Iterator[Number]:
    pairs = list(combinations(paper["projects"], 2))
    for column, values in paper["figure7"].items():
        for (a, b), value in zip(pairs, values, strict=True):
            macro = f"Rho{column.title().replace('_', '')}{a.capitalize()}{b.capitalize()}"
            computed = rows.correlation(column, (a, b))
            yield Number(f"figure7: {column} / {a} / {b}", value, computed, "correlation", macro)
    causes = [rows.correlation("root_cause", pair) for pair in pairs]
    lowest = None if None in causes else min(rho or 0 for rho in causes)
    bound = paper["correlations_above"]
    check = "finding12: the lowest root-cause correlation is above"
    yield Number(check, bound["value"], lowest, "above", "RhoRootCauseLowest", bound["correction"])


def _text(rows: _Rows, paper: dict[str, Any]) -> Iterator[Number]:
    macros = ("OptimizationLogicBugs", "OtherLogicBugs")
    for (label, count), macro in zip(paper["code_logic"].items(), macros, strict=True):
        yield Number(f"finding2: {label}", count, rows.count(subcause=label), macro=macro)
    for macro, entry in paper["percentages"].items():
        label, among = entry["label"], entry.get("among", ())
        among = list(paper[among]) if isinstance(among, str) else among
        wanted = {"project": entry["project"]} if "project" in entry else {}
        name = " / ".join([label if isinstance(label, str) else "Wrong API", *wanted.values()])
        computed = rows.percent(entry["column"], label, among, **wanted)
        check = f"finding{entry['finding']}: {name} (%)"
        yield Number(check, entry["value"], computed, "percent", f"{macro}Percent")
    for entry in paper["never"]:
        computed = rows.count(symptom=entry["symptom"], **{entry["column"]: entry["label"]})
        check = f"finding{entry['finding']}: {entry['label']} / {entry['symptom']}"
        yield Number(check, 0, computed, correction=entry.get("correction"))


def _quoted(_rows: _Rows, paper: dict[str, Any]) -> Iterator[Number]:
    for entry in paper["table7"]:
        check = f"table7: {entry['version']} / {entry['root_cause']}"
        yield Number(check, entry["bugs"], None, "quoted")
    for macro, entry in paper["quoted"].items():
        yield Number(entry["check"], entry["value"], None, "quoted", macro)


def _as_text(value: Value | None) -> str:
    return "" if value is None else f"{round(value, 4):g}" if type(value) is float else str(value)


def checks_table(all_numbers: Sequence[Number], have_rows: bool, n: int) -> pd.DataFrame:
    table = pd.DataFrame(
        [
            (
                number.check,
                _as_text(number.published),
                _as_text(number.computed) if have_rows else "",
                number.status(have_rows),
            )
            for number in all_numbers
        ],
        columns=["check", "published", "computed", "status"],
    )
    notes = [
        f"The paper cuts {number.computed:.4f} off at {number.published} ({number.check}) where "
        "rounding would go up; that counts as a match."
        for number in all_numbers
        if have_rows and number.truncated
    ]
    return result(table, n=n, notes=notes)


def macros(all_numbers: Sequence[Number], have_rows: bool) -> str:
    """``numbers.tex``: a macro for each figure in the paper's text."""
    origin = "computed from the workbook" if have_rows else "quoted; no row was checked"
    lines = [f"% The in-text figures of the FSE'21 study, {origin}.", r"% Use as \fseBugs{}."]
    for number in all_numbers:
        if not number.macro:
            continue
        quoted = not have_rows or number.kind == "quoted"
        value = number.published if quoted else number.computed
        if value is None:
            text = "n/a"
        elif number.kind in ("percent", "correlation", "above"):
            text = f"{value:.3f}" if number.kind == "above" and not quoted else f"{value:.2f}"
        else:
            text = f"{value:,}".replace(",", "{,}") if isinstance(value, int) else str(value)
        comment = number.check.removesuffix(" is above") if not quoted else number.check
        lines.append(
            rf"\newcommand{{\fse{number.macro}}}{{{text}}} % {comment}{', quoted' * quoted}"
        )
    return "\n".join([*lines, ""])
