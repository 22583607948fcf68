"""The wheel holds all that the main job needs, away from the checkout."""

import csv
import os
import subprocess
import sys
import zipfile

import pytest

from tests.conftest import ROOT


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    home = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", home, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = home.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", home / "site", wheel], check=True, capture_output=True)
    return home


def run(home, *args):
    env = {**os.environ, "PYTHONPATH": str(home / "site")}
    done = subprocess.run(args, cwd=home, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_wheel_has_every_file_of_the_package_and_its_data(installed):
    (wheel,) = installed.glob("*.whl")
    shipped = {name.replace("bugstudy/_bundled/", "") for name in zipfile.ZipFile(wheel).namelist()}
    sources = [*(ROOT / "bugstudy").rglob("*"), *(ROOT / "data").rglob("*"), ROOT / "taxonomy.yaml"]
    wanted = {
        path.relative_to(ROOT).as_posix()
        for path in sources
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert wanted - shipped == set()


def test_the_installed_command_reproduces_the_paper(installed, workbook):
    where = "from bugstudy.files import bundled; print(bundled('data'))"
    assert run(installed, sys.executable, "-c", where).startswith(str(installed))
    command = installed / "site" / "bin" / "bugstudy"
    run(installed, command, "reproduce", "--data", workbook, "--out", "report")
    with (installed / "report" / "checks.csv").open(encoding="utf-8") as file:
        statuses = {row["status"] for row in csv.DictReader(file)}
    assert statuses == {"match", "erratum", "not-derivable"}
