"""The commands, run as a user runs them."""

import json
import math
import os
import random
import subprocess
import sys

import pytest
from pytest import approx

from podmon.cli.main import main
from support import logs
from support.logs import header, row, steps

RUNNING = header() + steps(range(1, 11))


def podmon(*arguments, **options):
    options.setdefault("input", "")
    command = [sys.executable, "-m", "podmon", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.log").write_text(RUNNING)
    return tmp_path / "train.log"


@pytest.fixture
def status(capsys):
    def run(*arguments):
        assert main(["status", "--json", *map(str, arguments)]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run


@pytest.fixture
def refusal(capsys):
    def run(*arguments):
        assert main(list(map(str, arguments))) == 2
        printed = capsys.readouterr()
        assert (printed.out, printed.err.count("\n")) == ("", 1)
        return printed.err

    return run


def test_every_public_key_of_the_json(log, status):
    log.write_text(RUNNING + row(type="eval", step=10, val_loss=3.0) + "torn\n")
    report = status(log, "--rate", "3.6", "--tokens-per-step", "500")
    assert isinstance(report.pop("gpus"), list)
    assert report == {
        "schema": 1,
        "host": None,
        "path": str(log),
        "format": "jsonl",
        "state": "running",
        "failure": None,
        "step": 10,
        "total_steps": 100,
        "loss": 100,
        "val_loss": 3,
        "tokens_per_second": 500,
        "sustained_tokens_per_second": 500,
        "elapsed_seconds": 10,
        "elapsed_is_partial": False,
        "eta_seconds": 90,
        "eta_range_seconds": approx([87.5, 92.5]),
        "rate_per_hour": 3.6,
        "cost_so_far": approx(0.01),
        "cost_remaining": approx(0.09),
        "cost_total": approx(0.1),
        "cost_per_million_tokens": approx(2),
        "unknown": {},
        "metrics": {"loss": 100, "val_loss": 3, "elapsed": 10},
        "bad_lines": 1,
        "alerts": [],
    }


@pytest.mark.parametrize(
    ("loss", "text"), [(math.nan, "NaN"), (math.inf, "Infinity"), (-math.inf, "-Infinity")]
)
def test_numbers_that_are_not_finite_are_strings(log, status, loss, text):
    log.write_text(RUNNING + steps([11], loss=loss))
    report = status(log)
    assert (report["loss"], report["state"], report["failure"]) == (text, "failed", "nan")
    assert report["alerts"][0].keys() == {"kind", "severity", "step", "message"}


def test_the_a10g_line_through_a_pipe():
    done = podmon("status", "-", "--rate", "1.39", input=logs.llmc(77).rstrip())
    assert "45h 39m" in done.stdout
    assert "$63.46 remaining" in done.stdout


def test_a_log_with_no_metrics_shows_its_text_and_what_was_looked_for(log, status):
    log.write_text("Downloading [/red] \x1b[2J\x1b]0;title\x07shards\n")
    done = podmon("status", log)
    assert done.returncode == 0
    assert "Downloading [/red] shards" in done.stdout
    assert "Looked for" in done.stdout
    assert [status(log)[key] for key in ("state", "format", "step", "eta_seconds")] == [
        "starting",
        None,
        None,
        None,
    ]


def test_without_a_terminal_the_dashboard_prints_once(log):
    for arguments in ([], [log], ["watch", "."], ["--rate", "1", log]):
        done = podmon(*arguments)
        assert (done.returncode, done.stderr) == (0, "")
        assert "10 / 100" in done.stdout


def test_output_that_can_only_be_ascii(log):
    log.write_text("日本語\n")
    assert "???" in podmon("status", log, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


def test_status_of_a_folder_with_several_runs_names_its_choice(log, capsys):
    log.with_name("old.log").write_text(logs.llmc(5))
    os.utime(log.with_name("old.log"), (0, 0))
    assert main(["status"]) == 0
    printed = capsys.readouterr()
    assert "2 logs found; showing the newest, train.log" in printed.err
    assert "10 / 100" in printed.out


def test_the_demo_is_labelled_and_leaves_nothing_behind(tmp_path):
    done = podmon("demo", env=os.environ | {"TMPDIR": str(tmp_path)})
    assert all(text in done.stdout for text in ("REPLAY", "running", "H100", "$2.49/h"))
    assert list(tmp_path.iterdir()) == []


def test_flags_beat_the_environment_beats_dotenv_beats_config(log, home, status, monkeypatch):
    (home / "config.toml").write_text("version = 1\nrate = 1\ntotal_steps = 20\n")
    assert (status(log)["rate_per_hour"], status(log)["total_steps"]) == (1, 20)
    log.with_name(".env").write_text('not a setting\nexport PODMON_RATE="2" # A40\r\n', encoding="utf-16")
    assert status(log)["rate_per_hour"] == 2
    monkeypatch.setenv("PODMON_RATE", "3")
    assert status(log)["rate_per_hour"] == 3
    assert status(log, "--rate", "0")["rate_per_hour"] == 0
    assert status(log, "--kwh-price", "0")["rate_per_hour"] in (None, 0)  # by whether this machine has a GPU


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--rate", "-1"], "--rate cannot be negative"),
        (["--rate=-1e3"], "--rate cannot be negative"),
        (["--rate", "nan"], "--rate must be a price"),
        (["--rate", "1,39"], "--rate must be a price"),
        (["--kwh-price", "inf"], "--kwh-price must be a price"),
        (["--total-steps", "0"], "--total-steps must be a whole number"),
        (["--total-steps", "5.000"], "--total-steps must be a whole number"),
        (["--tokens-per-step", "1.5"], "--tokens-per-step must be a whole number"),
        (["--theme", "sepia"], "no theme 'sepia'"),
        (["--theme", "gone.toml"], "cannot read gone.toml"),
        (["--rat", "1"], "unrecognized arguments"),
        (["status", "nope\x1b[2J\n.log"], "no file or folder nope .log"),
        (["status", "train.log/x"], "Not a directory"),
        (["status", os.devnull], "not a regular file"),
        (["status", ""], "path is empty"),
        (["jobs"], "./jobs"),
    ],
)
def test_bad_arguments(log, refusal, arguments, cause):
    assert cause in refusal(*arguments)


@pytest.mark.parametrize("data", [random.Random(0).randbytes(10_000), bytes(10_000)], ids=["random", "zeros"])
def test_a_binary_file(log, refusal, data):
    log.write_bytes(data)
    assert "binary file" in refusal(log)


def test_a_folder_with_no_logs(tmp_path, refusal):
    assert "podmon demo" in refusal("status", tmp_path)


def test_an_unreadable_file(log):
    """Root may read anything, so the program gives that up once its modules are loaded."""
    log.chmod(0)
    script = (
        "import os, sys; from podmon.cli.main import main; os.environ['PODMON_HOME'] = '/nonexistent'\n"
        "main(['status', '-']); os.geteuid() or os.seteuid(65534); sys.exit(main(['status', 'train.log']))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, input="")
    assert done.returncode == 2
    assert done.stderr == "podmon: cannot read train.log: Permission denied; check its permissions\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rate = ", "not valid TOML"),
        ("rate = -2", "rate cannot be negative"),
        ("rate = true", "rate must be a price"),
        ("rat = 2", "unknown setting 'rat'"),
        ("version = 2", "upgrade podmon"),
        ("a = " + "[" * 50_000, "not valid TOML"),
        ("#" * 2_000_000, "over 1,000,000 bytes"),
    ],
    ids=range(7),
)
def test_a_broken_config(log, home, refusal, text, cause):
    (home / "config.toml").write_text(text)
    message = refusal("status", log)
    assert cause in message
    assert "config.toml" in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[colors", "not valid TOML"),
        ('[colors]\nloss = "blue"', "loss must be a colour"),
        ('[colors]\nlos = "#000000"', "unknown colour 'los'"),
        ("[colors]\nmetrics = []", "metrics must be a list"),
        ('loss = "#000000"', "colours go under [colors]"),
        ("dark = 3", "true or false"),
    ],
)
def test_a_broken_theme(log, home, refusal, text, cause):
    (home / "themes").mkdir()
    (home / "themes/mine.toml").write_text(text)
    message = refusal(log, "--theme", "mine")
    assert cause in message
    assert "mine.toml" in message
