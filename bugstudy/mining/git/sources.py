"""From what the user typed (a path, a URL or a preset) to local clones."""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bugstudy.errors import BugstudyError, InputError, did_you_mean, warn
from bugstudy.files import cache_dir
from bugstudy.mining.git.clone import Clone, GitFailed, run_git
from bugstudy.store import presets
from bugstudy.store.references import REPOSITORY

_URL = re.compile(
    r"(?P<scheme>https?|ssh|git|file)://(?:[^/]*@)?(?P<host>[^/]*)(?P<path>/.+)"
    r"|[\w.][\w.-]*@(?P<ssh_host>\w[\w.-]*):(?P<ssh_path>.+)"
)


@dataclass(frozen=True)
class Source:
    """A local clone, or else the URL to clone."""

    clone: Clone | None = None
    url: str | None = None


def resolve(typed: str) -> list[Source]:
    path = Path(typed).expanduser()
    if _URL.fullmatch(typed):
        return [Source(url=typed)]
    project, repository = presets.find_project(typed), presets.find_repository(typed)
    is_clone = (path / ".git").exists() or (path / "HEAD").exists()
    if not is_clone and (project or repository):
        repositories = [repository] if repository else project.repositories if project else ()
        return [Source(url=f"https://github.com/{each.name}.git") for each in repositories]
    if typed and path.is_dir():
        return [Source(clone=Clone(path))]
    names = [project.name for project in presets.projects()]
    hint = did_you_mean(typed, names)
    if re.fullmatch(REPOSITORY, typed) and not typed.startswith("."):
        hint = f" For a repository on GitHub, write https://github.com/{typed}."
    raise InputError(
        f"{typed!r} is not a clone's folder, a URL or a preset ({', '.join(names)}).{hint}"
    )


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", url)


def name_and_page(url: str | None) -> tuple[str | None, str | None]:
    """The ``OWNER/NAME`` in a remote's address, and the web page that goes with it."""
    match = _URL.fullmatch(url or "")
    if not match or match["scheme"] == "file":
        return None, None
    path = (match["path"] or match["ssh_path"]).strip("/").removesuffix(".git")
    name = "/".join(path.split("/")[-2:])
    if not re.fullmatch(REPOSITORY, name):
        return None, None
    if (match["scheme"] or "").startswith("http"):
        return name, f"{match['scheme']}://{match['host']}/{path}"
    return name, f"https://{(match['host'] or match['ssh_host']).partition(':')[0]}/{path}"


def cached_clone(url: str, *, progress: bool) -> Clone:
    """A bare clone in the user's cache, made or brought up to date."""
    public = without_credentials(url)
    address = public.rstrip("/").removesuffix(".git")
    label = re.sub(r"[^\w.-]", "-", address.rpartition("/")[2])[:60]
    folder = cache_dir("clones", f"{label}-{hashlib.sha256(address.encode()).hexdigest()[:12]}.git")
    if progress:
        print(f"{'Updating' if folder.exists() else 'Cloning'} {public}", file=sys.stderr)
    visible = progress and sys.stderr.isatty()
    if folder.exists():
        try:
            branches = "+refs/heads/*:refs/heads/*"
            _transfer(visible, f"--git-dir={folder}", "fetch", "--prune", "--", url, branches)
        except GitFailed as error:
            warn(f"Could not update {public}, so the cached clone is mined as it is ({error}).")
        return Clone(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Cloned beside its place, so that a clone that was cut short is never taken for a whole one.
    scratch = tempfile.mkdtemp(dir=folder.parent, prefix=".cloning-")
    try:
        _transfer(visible, "clone", "--bare", "--origin=origin", "--", url, scratch)
        run_git(f"--git-dir={scratch}", "config", "remote.origin.url", public)
        if not folder.exists():
            Path(scratch).rename(folder)
    except GitFailed as error:
        raise BugstudyError(
            f"Could not clone {public} ({error}). Check the address and the network, "
            "or name a local clone."
        ) from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return Clone(folder)


def _transfer(visible: bool, *args: str) -> None:
    try:
        # A wrong address looks like a private one, and git would wait for a password.
        run_git(
            *args, stderr=None if visible else subprocess.PIPE, env={"GIT_TERMINAL_PROMPT": "0"}
        )
    except GitFailed as error:
        raise GitFailed(without_credentials(str(error))) from None
