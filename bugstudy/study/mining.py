"""Filling a study from git and GitHub, and choosing its candidates."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from sqlalchemy import exists, select

from bugstudy.errors import warn
from bugstudy.mining import candidates, rule_options
from bugstudy.mining.candidates import Rule
from bugstudy.store import identity
from bugstudy.store.models import Item, Tag
from bugstudy.study.base import StudyBase

if TYPE_CHECKING:
    from bugstudy.mining.git import GitSummary
    from bugstudy.mining.github import Tally


class Mining(StudyBase):
    def mine_git(
        self,
        source: str | os.PathLike[str],
        *,
        repo: str | None = None,
        project: str | None = None,
        branch: str | None = None,
        release_branches: str | None = None,
        patches: str = "candidates",
        line_counts: bool = False,
        progress: bool = False,
    ) -> "list[GitSummary]":
        """Mine a clone, a URL or a preset such as ``"tvm"``. Call it again to resume or update.

        ``repo`` is the ``OWNER/NAME`` of a clone whose remote doesn't tell. ``patches`` is
        ``"candidates"``, ``"all"`` or ``"none"``; ``line_counts`` gets those for every item.
        """
        from bugstudy.mining import git

        options = git.Options(
            repo=repo,
            project=project,
            branch=branch,
            release_branches=release_branches,
            patches=patches,
            line_counts=line_counts,
            progress=progress,
        )
        return git.mine(self._store, git.resolve(os.fspath(source)), options)

    def mine_github(
        self,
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
    ) -> "list[Tally]":
        """Mine repositories, presets or single items from GitHub. Call it again to update.

        The token comes from ``GITHUB_TOKEN`` or ``GH_TOKEN``.
        """
        from bugstudy.mining import github

        return github.mine(
            self._store,
            target,
            api_url=api_url,
            since=since,
            until=until,
            paper_window=paper_window,
            kind=kind,
            comments=comments,
            files=files,
            patches=patches,
            release_branches=release_branches,
            refresh=refresh,
            progress=progress,
        )

    def candidate_rule(self) -> Rule:
        """The rule that picks the candidates."""
        with self._store.read() as session:
            return candidates.load_rule(session)

    def set_candidate_rule(
        self,
        *,
        keywords: str | Iterable[str] | None = None,
        whole_words: bool | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        windows: Mapping[str, Any] | None = None,
        paths: str | Iterable[str] | None = None,
        closes_bug: str | None = None,
        bug_tags: str | Iterable[str] | None = None,
        commits: bool | None = None,
        reset: bool = False,
    ) -> Rule:
        """Change the given parts of the rule, or of the paper's rule if ``reset``, and apply it.

        An empty string clears a part. ``windows`` gives projects dates of their own, as in
        ``{"TVM": ("2021-01-01", None), "Glow": "paper"}``; None takes a project's away.
        ``closes_bug`` is ``"ignore"``, ``"accept"`` (in place of a keyword) or ``"require"``.
        """
        changes = {
            "keywords": keywords,
            "whole_words": whole_words,
            "since": since,
            "until": until,
            "windows": windows,
            "paths": paths,
            "closes_bug": closes_bug,
            "bug_tags": bug_tags,
            "commits": commits,
        }
        with self._store.write() as session:
            projects = [name for name in session.scalars(select(Item.project).distinct()) if name]
            rule = Rule() if reset else candidates.load_rule(session)
            rule = rule_options.changed_rule(rule, projects, changes)
            candidates.save_rule(session, rule)
            candidates.apply_rule(session)
            if rule.closes_bug != "ignore" and not session.scalar(select(exists(Tag))):
                warn("No issue in the study has tags yet. `bugstudy mine github` gets them.")
        self._fetch_patches()
        return rule

    def add_candidates(self, items: str | Iterable[str], *, reason: str | None = None) -> None:
        """Make these items candidates, whatever the rule says."""
        self._decide(items, candidates.ADDED, reason)

    def drop_candidates(self, items: str | Iterable[str], *, reason: str | None = None) -> None:
        """Keep these items from being candidates. Their evidence and labels stay."""
        self._decide(items, candidates.DROPPED, reason)

    def restore_candidates(self, items: str | Iterable[str]) -> None:
        """Leave items that were added or dropped to the rule again."""
        self._decide(items, None, None)

    def _decide(self, items: str | Iterable[str], decision: str | None, reason: str | None) -> None:
        chosen = []
        with self._store.write() as session:
            for reference in [items] if isinstance(items, str) else items:
                item = identity.get_item(session, reference)
                candidates.decide_by_hand(session, item, decision, reason)
                if item.candidate:
                    chosen.append(item.id)
        self._fetch_patches(chosen)
