"""The real program in a real terminal."""

import os
import re
import signal

import pytest

from podmon.agent.processes import start_time
from support import logs
from support.hosts import wait_until
from support.logs import header, steps
from terminal import PODMON, Terminal

pytestmark = pytest.mark.usefixtures("tmux")


def checking_modes(command):
    check = '[ "$(stty -g)" = "$before" ] && echo modes kept'
    return f"before=$(stty -g); {command}; code=$?; {check}; (exit $code)"


def assert_restored(terminal, status=0):
    screen = terminal.wait_for("exit status")
    assert screen.split() == ["modes", "kept", "exit", "status", str(status)]
    flags = [terminal.ask(name) for name in ("alternate_on", "cursor_flag", "mouse_any_flag")]
    assert flags == ["0", "1", "0"]


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_run_from_before_its_log_exists_to_a_nan(tmp_path):
    log = tmp_path / "train.log"
    with Terminal(checking_modes(f"{PODMON} train.log"), folder=tmp_path) as terminal:
        terminal.wait_for("There is no train.log yet")
        append(log, "loading [/red] \x1b]2;hijacked\x07data\n")
        terminal.wait_for("loading [/red] data", "Looked for")
        assert terminal.ask("pane_title") != "hijacked"
        append(log, logs.llmc(76) + logs.llmc(77, loss="7.626959"))
        terminal.wait_for("running", "step 77 / 19,560", "7.6270", "62.1k", "45h 39m", "--rate")
        terminal.press("r", "1.39", "Enter")  # in one burst, as when pasted
        terminal.wait_for("$1.39/h", "$63.46 to go")
        terminal.run("resize-window", "-x", "200", "-y", "50")
        terminal.wait_for("╭ COST", "╭ hardware")
        terminal.run("resize-window", "-x", "80", "-y", "24")
        append(log, logs.llmc(78, loss="nan"))
        terminal.wait_for("failed", "loss turned NaN at step 78", "×")
        terminal.press("q")
        assert_restored(terminal)


@pytest.mark.parametrize(
    ("keys", "shown"), [((), "LOSS"), (("r",), "price in USD"), (("l", "/"), "search, in any")]
)
def test_ctrl_c_quits_from_anywhere(keys, shown):
    with Terminal(checking_modes(f"{PODMON} demo")) as terminal:
        terminal.wait_for("REPLAY", "H100", "running")
        terminal.press(*keys)
        terminal.wait_for(shown)
        terminal.press("C-c")
        assert_restored(terminal)


def test_being_terminated_restores_the_terminal():
    with Terminal(checking_modes(f"{PODMON} demo")) as terminal:
        terminal.wait_for("REPLAY")
        os.kill(terminal.program_pid(), signal.SIGTERM)
        assert_restored(terminal, 128 + signal.SIGTERM)


def test_a_closed_terminal_leaves_no_process_and_no_file(tmp_path):
    with Terminal(f"TMPDIR={tmp_path} {PODMON} demo") as terminal:
        terminal.wait_for("REPLAY")
        pid = terminal.program_pid()
        assert list(tmp_path.iterdir())
    wait_until(lambda: start_time(pid) is None)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", ["cat log | {} -", "cat log | {}", "{} <(cat log)", "{} < log"])
def test_a_piped_log_ends_and_one_key_quits(tmp_path, command):
    (tmp_path / "log").write_text(header() + steps(range(1, 51)))
    with Terminal(checking_modes(command.format(PODMON)), folder=tmp_path) as terminal:
        terminal.wait_for("step 50 / 100", "no more input")
        terminal.press("q")
        assert_restored(terminal)


def test_no_argument_offers_the_runs_below(tmp_path):
    for name, count in (("a", 5), ("b", 7)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "training_log.jsonl").write_text(header() + steps(range(1, count + 1)))
    os.utime(tmp_path / "b/training_log.jsonl", (0, 0))
    with Terminal(PODMON, folder=tmp_path) as terminal:
        terminal.wait_for("2 logs", "step 7 / 100")
        terminal.press("Down", "Enter")
        terminal.wait_for("b/training_log.jsonl", "step 7 / 100", "LOSS")


def test_a_100_mb_log_with_markup_and_a_3_mb_line(tmp_path):
    with (tmp_path / "log").open("w") as log:
        for block in range(100):
            log.write(logs.llmc(block + 1) + ("[/red] " * 10 + "\n") * 14_100)
        log.write("x" * 3_000_000 + "\n" + logs.llmc(101) + "the [/red] end\n")
    with Terminal(checking_modes(f"{PODMON} log"), folder=tmp_path) as terminal:
        terminal.wait_for("step 101 / 19,560", "reading history")
        terminal.press("l")
        terminal.wait_for("the [/red] end", "the last 2 lines")  # while history is still being read
        terminal.press("q")
        assert_restored(terminal)


def test_a_driver_that_hangs_freezes_nothing(tmp_path):
    (tmp_path / "pynvml.py").write_text("import threading\ndef nvmlInit(): threading.Event().wait()\n")
    (tmp_path / "log").write_text(logs.llmc(1))
    with Terminal(checking_modes(f"PYTHONPATH=. {PODMON} log"), folder=tmp_path) as terminal:
        terminal.wait_for("GPU unreadable", "does not answer")
        append(tmp_path / "log", logs.llmc(2))
        terminal.wait_for("step 2 /")
        terminal.press("q")
        assert_restored(terminal)


@pytest.mark.parametrize(("value", "has_color"), [("1", False), ("", True)])
def test_no_color(value, has_color):
    with Terminal(f"NO_COLOR={value} {PODMON} demo") as terminal:
        terminal.wait_for("REPLAY", "grad_norm")
        styles = terminal.screen(with_styles=True)
    assert bool(re.search(r"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7])[;m]", styles)) is has_color


@pytest.mark.parametrize(
    ("arguments", "cause"), [("model.pt", "binary file"), ("stauts .", "no file or folder stauts")]
)
def test_bad_input_is_one_line_and_no_screen(tmp_path, arguments, cause):
    (tmp_path / "model.pt").write_bytes(bytes(range(256)) * 10)
    with Terminal(f"{PODMON} {arguments}", (200, 24), tmp_path) as terminal:
        lines = terminal.wait_for("exit status").strip().splitlines()
    assert cause in lines[0]
    assert lines[1:] == ["exit status 2"]
