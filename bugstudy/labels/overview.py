"""Where the labelling stands: lines for ``status``, and tables for a report."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, select

from bugstudy.labels import outcomes, rounds, weights
from bugstudy.labels.journal import DONE, MODEL, SKIPPED, Journal
from bugstudy.labels.outcomes import AGREED, DISPUTED, RULED, SINGLE, Case
from bugstudy.store.label_models import Assignment

if TYPE_CHECKING:
    import pandas as pd

    from bugstudy.labels.ratings import Ratings

_NO_PROJECT = "(none)"


def status_lines(journal: Journal) -> list[str]:
    session, cases = journal.session, outcomes.cases(journal)
    all_rounds = rounds.all_rounds(session)
    if not all_rounds and not cases:
        return ["No labels yet. Draw a round with `bugstudy sample`."]
    keys = (Assignment.round_id, Assignment.rater, Assignment.state)
    states: dict[tuple[int, str], Counter[str]] = {}
    for round_id, rater, state, count in session.execute(
        select(*keys, func.count()).group_by(*keys)
    ):
        states.setdefault((round_id, rater), Counter())[state] = count
    models = {rater.name: rater.model for rater in rounds.all_raters(session)}
    lines = [f"Taxonomy: {journal.taxonomies.current.name}, version {journal.taxonomies.version}"]
    for round in all_rounds:
        lines.append(
            f"Round {round.name} ({round.kind}, {'blind' if round.blind else 'not blind'})"
        )
        for rater in round.raters:
            counts = states[round.id, rater]
            model = f" (model {models[rater]})" if models[rater] else ""
            skipped = f", {counts[SKIPPED]} skipped" if counts[SKIPPED] else ""
            lines.append(f"  {rater}{model}: {counts[DONE]} of {counts.total()} done{skipped}")
    if cases:
        status = Counter(case.status for case in cases.values())
        records = [record for case in cases.values() if (record := case.record)]
        bugs = Counter(r.kind for r in records for _ in (r.verdict.bugs if r.verdict else ()))
        fixes = sum(bool(record.verdict and record.verdict.bugs) for record in records)
        by_model = f" ({bugs[MODEL]} model-labelled)" if bugs[MODEL] else ""
        lines += [
            "Rated items: "
            + ", ".join(f"{status[s]} {s}" for s in (AGREED, SINGLE, RULED, DISPUTED)),
            f"Bugs: {bugs.total()}{by_model} in {fixes} items; not a bug: {len(records) - fixes}",
        ]
    if waiting := sum(case.awaits_ruling for case in cases.values()):
        lines.append(f"Awaiting a ruling: {waiting}. List them with `bugstudy disputes`.")
    standings = [s for case in cases.values() for s in (case.ruling, *case.ratings.values())]
    if conflicts := sum(bool(standing.rivals) for standing in standings):
        lines.append(f"Conflicts between copies of one rater's verdict: {conflicts}.")
    return lines


def _table(rows: Any, columns: list[str], title: str, *notes: str) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(rows, columns=columns)
    table.attrs = {"title": title, "notes": list(notes)}
    return table


def report_tables(
    journal: Journal, mined: "pd.DataFrame", ratings: "Ratings"
) -> dict[str, "pd.DataFrame"]:
    """``mined`` is the funnel as far as the candidates."""
    from bugstudy.labels import reliability

    cases = outcomes.cases(journal)
    strata = weights.strata(journal.session, cases)
    tables = {"funnel": _funnel(journal, cases, strata, mined)}
    if strata:
        tables["sampling"] = _table(
            [(s.name, s.population, len(s.drawn), len(s.settled), s.weight) for s in strata],
            ["stratum", "population", "drawn", "settled", "weight"],
            "The sample",
            "A weight is the stratum's items over its settled items.",
            *weights.design_notes(strata),
        )
    try:
        tables["agreement_by_round"] = reliability.by_round(ratings)
        tables["agreement_by_round"].attrs["title"] = "Agreement by round, before rulings"
    except reliability.NothingToCompare:
        pass
    if disputed := [case for case in cases.values() if case.status == DISPUTED]:
        tables["left_out"] = disputes_table(journal, disputed)[["item", "differs"]]
        tables["left_out"].attrs = {"title": "Open disputes, left out of every count", "notes": []}
    if any(s.settled and s.drawn_from == weights.REJECTED for s in strata):
        tables["keyword_misses"] = _keyword_misses(cases, strata)
    return tables


def disputes_table(journal: Journal, cases: list[Case]) -> "pd.DataFrame":
    items = outcomes.item_rows(journal.session, [case.item_id for case in cases])
    rows = []
    for case in cases:
        found = outcomes.as_dispute(case, "", journal.taxonomies.current.columns)
        verdicts = "; ".join(f"{rater}: {verdict}" for rater, verdict in found.verdicts.items())
        ruling = found.ruling
        ruled = (ruling.rater, str(ruling.verdict), ruling.reason) if ruling else (None,) * 3
        rows.append((items[case.item_id].ref, ", ".join(found.differs), verdicts, *ruled))
    return _table(rows, ["item", "differs", "verdicts", "judge", "ruling", "reason"], "Disputes")


def _funnel(
    journal: Journal, cases: dict[int, Case], strata: list[weights.Stratum], mined: "pd.DataFrame"
) -> "pd.DataFrame":
    drawn = {i: stratum.drawn_from for stratum in strata for i in stratum.drawn}
    frame = [i for s in strata if s.drawn_from == weights.CANDIDATES for i in s.members]
    items = outcomes.item_rows(journal.session, {*drawn, *cases, *frame})
    steps: dict[str, Counter[str]] = {}
    for project, step, count in mined.itertuples(index=False):
        steps.setdefault(step, Counter())[project] = count

    def add(step: str, item_ids: list[int], *, always: bool = True) -> None:
        if item_ids or always:
            steps[step] = Counter(items[i].project or _NO_PROJECT for i in item_ids)

    # Rounds may have been narrowed to some projects or dates, or drawn before more was mined.
    add("candidates open to sampling", [i for i in frame if i in items], always=False)
    for origin, step in (
        (weights.CANDIDATES, "sampled candidates"),
        (weights.REJECTED, "sampled among the rejected"),
    ):
        add(step, [i for i in drawn if drawn[i] == origin], always=False)
    add("rated outside the sample", [i for i in cases if drawn and i not in drawn], always=False)
    add("rated", list(cases))
    settled = {i: verdict for i, case in cases.items() if (verdict := case.verdict)}
    add("settled", list(settled))
    add("fix a bug", [i for i, verdict in settled.items() if verdict.bugs])
    add("bugs", [i for i, verdict in settled.items() for _ in verdict.bugs])
    projects = sorted({project for counts in steps.values() for project in counts}, key=str.lower)
    return _table(
        [(step, *(counts[p] for p in projects), counts.total()) for step, counts in steps.items()],
        ["step", *projects, "all"],
        "From mined items to bugs",
        "Settled items are agreed, ruled or singly rated. The last row counts bugs, not items.",
    )


def _keyword_misses(cases: dict[int, Case], strata: list[weights.Stratum]) -> "pd.DataFrame":
    from bugstudy.labels.coefficients import wilson

    rows: list[tuple[Any, ...]] = []
    estimates: list[float] = []
    for origin in (weights.CANDIDATES, weights.REJECTED):
        units = [
            (stratum.weight or 0, bool((verdict := cases[i].verdict) and verdict.bugs))
            for stratum in strata
            if stratum.drawn_from == origin
            for i in stratum.settled
        ]
        if units:
            covered = sum(weight for weight, _ in units)
            share = sum(weight for weight, is_fix in units if is_fix) / covered
            low, high = wilson(share, covered**2 / sum(weight**2 for weight, _ in units))
            fixes = sum(is_fix for _, is_fix in units)
            counts = (round(covered * each) for each in (share, low, high))
            rows.append((origin, round(covered), len(units), fixes, share, *counts))
            estimates.append(covered * share)
    notes = ["The 95% intervals are Wilson's, on the effective size of the weighted sample."]
    if len(estimates) == 2 and any(estimates):
        found, missed = estimates
        notes.append(
            f"If both samples cover the same projects and dates, the keywords miss about "
            f"{missed / (found + missed):.0%} of the fixes."
        )
    columns = ["among", "items", "settled", "fixes", "share", "estimated_fixes", "low", "high"]
    return _table(rows, columns, "What the keywords miss", *notes)
