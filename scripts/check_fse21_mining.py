"""Check `mine git` against the FSE'21 data: every pull request, and the backport pairs.

    python scripts/check_fse21_mining.py TVM GLOW NGRAPH NGRAPH_ONNX [--data dataset.xlsx]

The arguments are full clones, with their release branches. Exits with 1 if anything is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import bugstudy
from bugstudy.datasets import fse21

REPOSITORIES = {
    "tvm": "apache/tvm",
    "glow": "pytorch/glow",
    "ngraph": "NervanaSystems/ngraph",
    "ngraph_onnx": "NervanaSystems/ngraph-onnx",
}


def check(study: bugstudy.Study, wanted: list[str], backports: dict[str, str]) -> bool:
    items = study.items(kind="pull_request")
    found = [ref for ref in wanted if ref in items.index and items.loc[ref, "landed"]]
    evidence = {ref: study.show(ref, patches=False) for ref in found}
    defaults = study.revisions().query("is_default").groupby("repo")["branch"].agg(set)
    on_release = sum(
        item.commits[0].branch not in defaults[item.repo] for item in evidence.values()
    )
    originals = {
        (ref, link.ref)
        for ref, item in evidence.items()
        for link in item.links
        if link.kind == "backport_of" and not link.incoming and link.ref in evidence
    }
    expected = set(backports.items())
    print(f"pull requests found: {len(found)} of {len(wanted)}")
    print(f"  only on release branches: {on_release}")
    print(f"  candidates by their commit's title: {sum(e.candidate for e in evidence.values())}")
    print(f"backport pairs linked: {len(expected & originals)} of {len(expected)}")
    for ref in sorted(set(wanted) - set(found)):
        print(f"MISSED {ref}")
    for backport, original in sorted(expected - originals):
        print(f"MISSED {backport} as a port of {original}")
    for backport, original in sorted(originals - expected):
        print(f"also in the data twice: {backport}, a port of {original}")
    return len(found) == len(wanted) and expected <= originals


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in REPOSITORIES:
        parser.add_argument(name, type=Path)
    parser.add_argument("--data", type=Path, help="the FSE'21 workbook")
    args = parser.parse_args()
    bugs = fse21.load(args.data)
    wanted = sorted(set(bugs["repo"] + "#" + bugs["number"].astype("str")))
    with tempfile.TemporaryDirectory() as folder, bugstudy.Study(Path(folder, "s.db")) as study:
        for name, repo in REPOSITORIES.items():
            study.mine_git(getattr(args, name), repo=repo, patches="none", progress=True)
        passed = check(study, wanted, fse21.BACKPORTS)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
