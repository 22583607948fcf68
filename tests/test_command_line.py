import os
import subprocess
import sys


def test_piped_output_is_utf8_in_any_locale(tmp_path):
    sheet = tmp_path / "bugs.csv"
    sheet.write_text("id,symptom\n1,崩溃\n2,崩溃\n3,Hang\n", encoding="utf-8")
    command = [sys.executable, "-m", "bugstudy", "table", sheet, "--rows", "symptom"]
    done = subprocess.run(
        [*command, "--format", "csv"],
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert "崩溃,2" in done.stdout.decode("utf-8")
