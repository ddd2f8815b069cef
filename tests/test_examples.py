"""The examples, the deployment files and the manual's snippets do what they say."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import run_command

from factorscore.cli.main import build_parsers

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}
PAGES = sorted(
    path.relative_to(ROOT).as_posix() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
)


def run(*command, folder=None, status=0):
    done = subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stderr
    return done.stdout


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


def snippets(page, language):
    """Blocks marked `python` or `sh` run as they stand. Those marked `py` or `bash` need the reader's systems."""
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL
    )


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page, "(?:sh|python)")])
def test_the_manuals_snippets_run(page, bank, tmp_path, monkeypatch):
    shutil.copytree(bank, tmp_path / "corpus")
    monkeypatch.chdir(tmp_path)
    run("bash", "-euc", "".join(snippets(page, "sh")))
    run(sys.executable, "-c", "".join(snippets(page, "python")))
    assert all(
        (tmp_path / name).exists()
        for name in re.findall(r"--(?:out|plot) (\S+)", "".join(snippets(page, "sh")))
    )


@pytest.mark.parametrize("page", PAGES)
def test_the_manuals_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", (ROOT / page).read_text())
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []
