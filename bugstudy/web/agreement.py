"""The route of the agreement page, which lays out what the study computes."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from flask import Blueprint, render_template

from bugstudy.errors import InputError
from bugstudy.web.comparison import column_title
from bugstudy.web.sitting import Json, sitting, text_field

if TYPE_CHECKING:
    import pandas as pd

routes = Blueprint("agreement", __name__)

_STATISTICS = {
    "percent": "Agreement",
    "cohen_kappa": "Cohen's κ",
    "fleiss_kappa": "Fleiss' κ",
    "krippendorff_alpha": "Krippendorff's α",
    "gwet_ac1": "Gwet's AC1",
}
_MOST_PAIRS = 10


@dataclass(frozen=True)
class Figure:
    value: str
    interval: str = ""


@dataclass(frozen=True)
class DimensionView:
    title: str
    n: int
    figures: list[Figure]
    confusion: "pd.DataFrame"


def _figure(statistic: str, row: dict[Any, Any] | None) -> Figure:
    if row is None or math.isnan(row["value"]):
        return Figure("")
    spell = "{:.0%}".format if statistic == "percent" else "{:z.2f}".format
    has_interval = not (math.isnan(row["low"]) or math.isnan(row["high"]))
    interval = f"{spell(row['low'])} to {spell(row['high'])}" if has_interval else ""
    return Figure(spell(row["value"]).replace("-", "−"), interval.replace("-", "−"))


def _tables(round: str | None, raters: list[str] | None) -> Json:
    here = sitting()
    study, taxonomy = here.study, here.desk.taxonomy()
    table = study.agreement(round=round, raters=raters)
    dimensions = []
    for column in table["dimension"].unique():
        rows = {
            row["statistic"]: row for row in table[table["dimension"] == column].to_dict("records")
        }
        confusion = study.confusion(column, round=round, raters=raters)
        used = (confusion.sum(axis=0).to_numpy() + confusion.sum(axis=1).to_numpy()) > 0
        figures = [_figure(statistic, rows.get(statistic)) for statistic in _STATISTICS]
        n = int(max(row["n"] for row in rows.values()))
        title = column_title(taxonomy, column)
        dimensions.append(DimensionView(title, n, figures, confusion.loc[used, used]))
    pairs = study.confused_pairs(round=round, raters=raters)
    pairs = pairs.sort_values("count", ascending=False, kind="stable").head(_MOST_PAIRS)
    return {
        "statistics": _STATISTICS.values(),
        "dimensions": dimensions,
        "notes": table.attrs.get("notes", ()),
        "pairs": [
            {**pair, "dimension": column_title(taxonomy, pair["dimension"])}
            for pair in pairs.to_dict("records")
        ],
    }


@routes.get("/api/agreement")
def agreement() -> Json:
    here, round = sitting(), text_field("round") or None
    rounds = {each.name: each for each in here.desk.rounds()}
    training = round in rounds and rounds[round].kind == "training"
    own = training and here.rater in rounds[round or ""].raters
    content: Json
    if not here.desk.may_see_agreement(here.rater, round):
        content = {"withheld": True}
    else:
        try:
            content = _tables(round, [here.rater] if own else None)
        except InputError as error:
            content = {"trouble": str(error)}
    html = render_template("parts/agreement.html", round=round, own_training=own, **content)
    return {"rounds": list(rounds), "round": round or "", "html": html}
