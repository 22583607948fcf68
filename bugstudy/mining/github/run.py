"""One run over the user's targets. A repository that fails does not stop the others."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time

from sqlalchemy import select

from bugstudy.errors import BugstudyError, InputError, warn
from bugstudy.mining.github import parsing, saving
from bugstudy.mining.github.graphql import GraphQL
from bugstudy.mining.github.meaning import Landing
from bugstudy.mining.github.miner import Miner, Tally, belongs_to
from bugstudy.mining.github.rest import Rest
from bugstudy.mining.github.scope import Scope, day, parse_target
from bugstudy.mining.github.sources import GraphQLSource, RestSource
from bugstudy.mining.github.ticker import Ticker
from bugstudy.mining.github.transport import Api, Json, Missing, Transport
from bugstudy.store import presets, references, writing
from bugstudy.store.database import Store
from bugstudy.store.models import ISSUE, PULL_REQUEST, RepositoryName
from bugstudy.store.references import Reference

_KINDS = {None: (PULL_REQUEST, ISSUE), PULL_REQUEST: (PULL_REQUEST,), ISSUE: (ISSUE,)}
_PATCHES = ("candidates", "all", "none")
_END_OF_DAY = time(23, 59, 59)


def mine(
    store: Store,
    target: str | Sequence[str],
    *,
    api_url: str | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    paper_window: bool = False,
    kind: str | None = None,
    comments: bool = True,
    files: bool = True,
    patches: str = "candidates",
    release_branches: str | None = None,
    refresh: bool = False,
    progress: bool = False,
) -> list[Tally]:
    """Mine projects, repositories or single items, and say what was done in each repository."""
    if kind not in _KINDS:
        raise InputError(f"There is no kind {kind!r}. Use {ISSUE} or {PULL_REQUEST}.")
    if patches not in _PATCHES:
        raise InputError(f"patches can't be {patches!r}. Use one of {', '.join(_PATCHES)}.")
    first, last = day(since, "--since", time.min), day(until, "--until", _END_OF_DAY)
    if first and last and first > last:
        raise InputError(f"--since {since} is after --until {until}. Swap them.")
    if paper_window and (first or last):
        raise InputError("--paper-window sets the dates. Leave out it, or --since and --until.")
    if release_branches is not None:
        _pattern(release_branches)
    scope = Scope(_KINDS[kind], first, last, comments, files, patches)
    api = Api.from_environment(api_url)
    texts = [target] if isinstance(target, str) else target
    wanted: dict[str, list[Reference]] = {}
    for text in texts:
        for reference in parse_target(text, api):
            wanted.setdefault(str(reference.repo), []).append(reference)
    scopes = {name: _in_paper_window(scope, name) if paper_window else scope for name in wanted}

    transport = Transport(api, Ticker(progress))
    with closing(Rest(transport)) as rest:
        run = _Run(store, transport, rest, release_branches, refresh)
        try:
            for name, targets in wanted.items():
                run.mine(name, targets, scopes[name])
        finally:
            transport.ticker.clear()
    run.raise_failures()
    return run.tallies


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise InputError(f"--release-branches is no regular expression: {error}.") from None


def _in_paper_window(scope: Scope, name: str) -> Scope:
    preset = presets.find_repository(name)
    project = preset and presets.find_project(preset.project)
    if not project or not project.paper_window:
        raise InputError(f"The FSE'21 paper did not study {name}. Use --since and --until.")
    first, last = project.paper_window
    return replace(
        scope, since=datetime.combine(first, time.min), until=datetime.combine(last, _END_OF_DAY)
    )


@dataclass
class _Run:
    store: Store
    transport: Transport
    rest: Rest
    release_branches: str | None
    refresh: bool
    tallies: list[Tally] = field(default_factory=list)
    absent: list[tuple[str, Missing]] = field(default_factory=list)

    def mine(self, name: str, targets: list[Reference], scope: Scope) -> None:
        with self._noting_absence(name), self._miner(name, scope) as miner:
            for target in dict.fromkeys(targets):
                with self._noting_absence(name if target == Reference(name) else str(target)):
                    if target.sha:
                        self._mine_commit(miner, target)
                    elif target.number is not None:
                        self._mine_item(miner, target.number)
                    else:
                        self._mine_repository(miner)

    def _mine_repository(self, miner: Miner) -> None:
        if miner.graphql is None:
            warn(
                "With no token, GitHub allows 60 requests an hour: about 20 pull requests. Set "
                "GITHUB_TOKEN, or use `bugstudy mine git`, which has no limit."
            )
        if self.refresh:
            with self.store.write() as session:
                saving.forget_progress(session, miner.repository)
        miner.mine_all()

    def _mine_commit(self, miner: Miner, target: Reference) -> None:
        numbers = miner.rest.pulls_of(str(target.sha))
        if not numbers:
            reason = "GitHub knows no merged pull request for it; `bugstudy mine git` gets commits."
            self.absent.append((str(target), Missing(reason)))
        for number in numbers:
            miner.mine_one(miner.rest.row(PULL_REQUEST, number))

    def _mine_item(self, miner: Miner, number: int) -> None:
        row = miner.rest.row(ISSUE, number)
        if belongs_to(row) not in (None, *miner.landing.names):
            moved = references.parse(row["html_url"])
            warn(f"{miner.repository.name}#{number} was moved to {moved}, and is saved as that.")
            with self._miner(str(moved.repo), miner.scope) as there:
                there.mine_one(row)
        elif parsing.is_pull(row):
            miner.mine_one(miner.rest.row(PULL_REQUEST, number))
        else:
            miner.mine_one(row)

    @contextmanager
    def _miner(self, name: str, scope: Scope) -> Iterator[Miner]:
        before = self.transport.requests
        facts = self._facts(name)
        with self.store.write() as session:
            repository = saving.register(session, name, facts)
            if self.release_branches is not None:
                writing.set_cursor(session, repository, "release_branches", self.release_branches)
            preset = presets.find_repository(repository.name)
            patterns = (
                writing.get_cursor(session, repository, "release_branches"),
                preset.release_branches if preset else None,
                presets.RELEASE_BRANCHES,
            )
            names = select(RepositoryName.name).filter_by(repository_id=repository.id)
            landing = Landing(
                frozenset(map(str.lower, session.scalars(names))),
                facts.get("default_branch") or "master",
                _pattern(next(pattern for pattern in patterns if pattern is not None)),
            )
            saving.resettle(session, repository, landing)
        tally = Tally(repository.name)
        self.tallies.append(tally)
        with closing(GraphQL(self.transport, repository.name)) as graphql:
            yield Miner(
                store=self.store,
                repository=repository,
                scope=scope,
                landing=landing,
                transport=self.transport,
                rest=RestSource(self.rest, repository.name, scope),
                graphql=GraphQLSource(graphql, scope) if self.transport.api.token else None,
                tally=tally,
            )
        tally.requests = self.transport.requests - before

    def _facts(self, name: str) -> Json:
        facts = self.rest.get(f"/repos/{name}")
        if "id" not in facts or not re.fullmatch(
            references.REPOSITORY, str(facts.get("full_name"))
        ):
            raise self.transport.api.not_github()
        return facts

    @contextmanager
    def _noting_absence(self, name: str) -> Iterator[None]:
        try:
            yield
        except Missing as error:
            self.absent.append((name, error))

    def raise_failures(self) -> None:
        """Say what could not be mined, once everything else has been."""
        problems = [f"Can't mine {name}. {error}{_cure(error)}" for name, error in self.absent]
        if failed := [ref for tally in self.tallies for ref in tally.failed]:
            more = f" and {len(failed) - 5} more" if len(failed) > 5 else ""
            problems.append(
                f"GitHub kept failing on {', '.join(failed[:5])}{more}. Run again to retry."
            )
        if not problems:
            return
        if fetched := sum(tally.fetched for tally in self.tallies):
            problems.append(f"The rest was saved ({fetched:,} fetched).")
        is_misnamed = not failed and all(error.status in (404, None) for _, error in self.absent)
        raise (InputError if is_misnamed and not fetched else BugstudyError)(" ".join(problems))


def _cure(error: Missing) -> str:
    if error.status == 404:
        return " Check the name; if it is private, put a token that may read it in GITHUB_TOKEN."
    return " If you have a clone, use `bugstudy mine git`." if error.status == 451 else ""
