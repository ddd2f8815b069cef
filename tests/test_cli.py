"""The command line, as a process where that matters."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, run_command, small_estate, start_command, write_corpus

import factorscore as fs

SMALL = ["--min-occurrences", "4", "--k", "6"]


def test_the_demo_names_the_banks_records(cli):
    status, out, _ = cli("demo")
    assert status == 0 and "Set apart as plumbing: COMMAREA" in out
    assert re.search(r"COMMAREA.*  hub", out) and re.search(r"as plumbing: .*ERROR-AREA", out)
    assert "stored by ACCTCLOS, ACCTOPEN, ACCTUPDT" in out
    assert all(
        f"{record}  shared record" in out
        for record in ("ACCOUNT", "CUSTOMER", "CARD", "TRANSACTION", "LOAN")
    )


def test_json_is_alone_on_stdout_and_no_socket_is_opened(estate):
    guard = (
        "import sys; sockets = ('socket.bind', 'socket.connect'); "
        "sys.addaudithook(lambda event, _: event in sockets and print('SOCKET')); "
    )
    program = [sys.executable, "-c", guard + "from factorscore.cli.main import main; main()"]
    done = subprocess.run(
        [*program, "score", estate, "--json"], capture_output=True, text=True, check=True
    )
    card = json.loads(done.stdout)
    assert card["format_version"] == 2 and card["rounds"] == fs.score(estate).to_dict()["rounds"]
    assert [(r["min_occurrences"], r["k"]) for r in card["rounds"]] == [(2, "all")]
    assert all(line[:2] == "20" and line[13] == ":" for line in done.stderr.splitlines())


def test_help_imports_nothing_heavy():
    imported = run_command(
        "score", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    ).stderr
    assert "argparse" in imported and not any(
        name in imported for name in ("numpy", "dask", "rich")
    )


def test_a_terminal_gets_progress_bars(estate):
    reader, writer = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, "score", estate, *SMALL],
        stdout=subprocess.DEVNULL,
        stderr=writer,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(writer)
    drawn = b""
    with pytest.raises(OSError):  # how a closed terminal ends
        while True:
            drawn += os.read(reader, 4096) or os.read(-1, 1)
    assert process.wait() == 0 and "━" in drawn.decode() and "Round 1" in drawn.decode()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_run_cleanly(tmp_path, number):
    fs.generate("random", tmp_path / "in", programs=300)
    process = start_command(
        "score", tmp_path / "in", "--k", "300", "300", "--out", tmp_path / "out"
    )
    assert any("Reading: done" in line for line in process.stderr)
    process.send_signal(number)
    out, err = process.communicate(timeout=20)
    assert (
        (process.returncode, out) == (128 + number, "")
        and "Stopped" in err
        and "Traceback" not in err
    )
    assert not [path for path in (tmp_path / "out").rglob("*") if path.is_file()]


def test_a_signal_inside_a_finaliser_is_not_lost():
    program = """
import signal, time
from factorscore.cli import main

class Dying:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
        time.sleep(1)

def parse_slowly():
    Dying()
    time.sleep(30)

main.build_parsers = parse_slowly
main.main()
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    assert done.returncode == 143 and "Stopped" in done.stderr and "Traceback" not in done.stderr


def test_the_scorecard_says_what_went_wrong(cli, estate):
    _, out, err = cli(
        "score",
        estate,
        "--min-occurrences",
        "900",
        "4",
        "--k",
        "2",
        "2",
        "--max-iter",
        "2",
        "--exclude",
        "ZZZ",
    )
    out = " ".join(out.split())
    assert (
        "no column is used by 900 or more" in out
        and "did not converge in 2 iterations" in out
        and "n/a" in out
    )
    assert "--exclude ZZZ matched nothing" in out and "matched nothing" in err
    assert f"factorscore score {estate} --exclude=ZZZ --k all" in out


def test_names_stay_text_in_a_terminal_and_a_notebook(cli, tmp_path):
    usage, _ = small_estate(4)
    write_corpus(tmp_path, usage.assign(paragraph="[red]<b>\x1b[2J" + usage["paragraph"]))
    assert "[red]<b>\\x1b[2J" in cli("score", tmp_path, *SMALL)[1]
    html = fs.score(tmp_path, [(4, 6)])._repr_html_()
    assert "[red]&lt;b&gt;" in html and "<b>" not in html and "AUC" in html


def test_flags_override_the_config_file(cli, estate, tmp_path):
    config = tmp_path / "nightly.toml"
    config.write_text(
        f"corpus = '{estate}'\nmin_occurrences = [4]\nk = 3\nseed = 7\n"
        "json = true\nexclude = ['SCRATCH\\.', '-F00$']\n"
    )
    settings = json.loads(cli("score", "--config", config, "--k", "5")[1])["settings"]
    assert (settings["k"], settings["seed"], settings["exclude"]) == (
        [5],
        7,
        ["SCRATCH\\.", "-F00$"],
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("exclud = []", "Did you mean 'exclude'"),
        ("seed = 'x'", "invalid int"),
        ("json = 1", "true or false"),
        ("k = [", "as TOML"),
        ("seed = [1, 2]", "one value"),
    ],
)
def test_a_bad_config_file_is_refused(cli, estate, tmp_path, text, words):
    (tmp_path / "c.toml").write_text(text)
    status, _, err = cli("score", estate, "--config", tmp_path / "c.toml")
    assert status == 2 and words in err and "c.toml" in err


def test_the_first_run_says_that_it_compiles(planted, tmp_path):
    process = start_command("score", planted, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    first_line = process.stderr.readline()
    process.kill()
    process.communicate()
    assert "Compiling" in first_line


def test_generate_refuses_to_overwrite(cli, tmp_path):
    assert cli("generate", "estate", tmp_path, "--programs", "30")[0] == 0
    assert fs.read_corpus(tmp_path).counts.programs == 30
    status, _, err = cli("generate", "planted", tmp_path)
    assert status == 2 and "not empty" in err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
@pytest.mark.parametrize("flags", [["--json"], [], ["--help"]], ids=str)
def test_a_full_stdout_exits_1_with_its_cause(planted, flags):
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "score", planted, *flags]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "Cannot write to stdout: No space left on device" in done.stderr.splitlines()[-1]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_log_changes_no_exit_status(planted):
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "score", planted, "--require", "auc>1", "--json"]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=full, check=False)
    assert done.returncode == 3 and json.loads(done.stdout)["status"] == "failed"


def test_libraries_clean_up_at_exit_and_a_stuck_task_does_not_hold_it():
    program = """
import atexit, sys, threading
from factorscore.cli import main

def run(arguments):
    atexit.register(print, "cleaned")
    if arguments:
        threading.Thread(target=threading.Event().wait).start()
    return 3

main.run = run
main.main()
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (3, "cleaned\n")
    assert subprocess.run([*command, "stuck"], check=False).returncode == 3
