"""The examples and the deployment files do what they say."""

import json
import re
import runpy
import shutil
import subprocess
import sys

import pytest
import yaml
from manual import ENVIRONMENT, ROOT, run
from support import run_command

from factorscore.cli.main import build_parsers


def test_the_tour(bank, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["tour.py", str(bank)])
    runpy.run_path(str(ROOT / "examples/tour.py"))
    assert float(re.search(r"Overall AUC: (\S+)", capsys.readouterr().out)[1]) > 0.85


def test_the_nightly_job_and_its_cron_line(bank, tmp_path):
    shutil.copytree(bank, tmp_path / "corpus")
    shutil.copy(ROOT / "examples/nightly.toml", tmp_path)
    line = (ROOT / "cluster/crontab").read_text().splitlines()[-1].split(None, 5)[5]
    assert (
        run("sh", "-c", line.replace("/srv/estate", str(tmp_path)).replace(".venv/bin/", "")) == ""
    )
    assert "A gate failed" in run(
        ROOT / "examples/nightly.sh", "--exclude", "CUST-", folder=tmp_path, status=3
    )


@pytest.mark.slow
def test_the_start_script(planted, tmp_path):
    script = subprocess.Popen(
        [ROOT / "cluster/start.sh", tmp_path / "s.json", "1"],
        env=ENVIRONMENT,
        stderr=subprocess.DEVNULL,
    )
    try:
        done = run_command(
            "score",
            planted,
            "--k",
            "2",
            "--scheduler-file",
            tmp_path / "s.json",
            "--wait",
            "60",
            "--json",
        )
    finally:
        script.terminate()
        script.wait()
    assert json.loads(done.stdout)["rounds"][0]["auc"] == 1


def test_the_containers_commands_parse():
    compose, job = (
        yaml.safe_load((ROOT / f"cluster/{name}.yaml").read_text())
        for name in ("compose", "cronjob")
    )
    container = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]
    for command in (compose["services"]["score"]["command"].split(), container["args"]):
        assert build_parsers()[0].parse_args(command[1:]).scheduler.endswith("scheduler:8786")
