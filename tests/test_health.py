"""States and alerts."""

import math

import pytest

from podmon.runs.health import Signs
from support import logs
from support.logs import header, row, steps, summary_of

RUNNING = header() + steps(range(1, 11))
TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\n    step()\n'
OOM = TRACEBACK + "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 4.00 GiB.\n"


@pytest.mark.parametrize(
    ("text", "signs", "state"),
    [
        ("", Signs(0), "starting"),
        (header(), Signs(900), "starting"),
        (header(), Signs(2000), "stalled"),
        (RUNNING, Signs(200), "running"),
        (RUNNING, Signs(400), "stalled"),
        (header() + steps(range(1, 11), seconds=400), Signs(1000), "running"),
        (logs.llmc(76) + logs.llmc(77), Signs(600), "running"),
        (logs.llmc(76) + logs.llmc(77), Signs(900), "stalled"),
        (RUNNING + steps([11], elapsed=86_400) + steps([12], elapsed=86_401), Signs(7200), "stalled"),
        (steps(range(1, 11)), Signs(400), "unknown"),
        (steps(range(1, 11)), Signs(400, seen_growing=True), "stalled"),
        (RUNNING, Signs(1, writer_exited=True), "stopped"),
        (header() + steps(range(0, 100, 10)), Signs(1, writer_exited=True), "unknown"),
        (header() + steps(range(0, 100, 10)), Signs(9999, seen_growing=True), "unknown"),
        (header(5) + steps(range(1, 11)), Signs(1), "running"),
        (RUNNING, Signs(1, out_of_sight=True), "unknown"),
        (header(10) + steps(range(1, 11)), Signs(9999, writer_exited=True), "finished"),
        (header(10) + steps(range(1, 11)) + header(10), Signs(1), "starting"),
        (logs.nanochat(8, 10), Signs(1), "running"),
        (logs.nanochat(9, 10), Signs(1), "finished"),
        (RUNNING + row(type="end", status="finished"), Signs(9999), "finished"),
        (RUNNING + row(type="end", status="stopped"), Signs(9999), "stopped"),
        (RUNNING + row(type="end", status="stopped") + header() + steps([11]), Signs(1), "running"),
        (logs.llmc(5) + TRACEBACK + "KeyboardInterrupt\n", Signs(1), "stopped"),
    ],
    ids=range(24),
)
def test_state(text, signs, state):
    health = summary_of(text, signs).health
    assert (health.state, health.failure) == (state, None)


def test_a_quiet_log_keeps_its_eta():
    assert summary_of(RUNNING, Signs(86_400)).eta.seconds == pytest.approx(90)


def test_losses_that_are_not_finite_are_critical():
    text = "".join(
        row(step=step, loss=loss) for step, loss in enumerate([2.1, math.nan, math.nan, math.inf], 1)
    )
    summary = summary_of(text)
    assert (summary.health.state, summary.health.failure, summary.health.is_advancing) == (
        "failed",
        "nan",
        True,
    )
    assert [(each.kind, each.severity, each.step) for each in summary.alerts] == [("nan", "critical", 2)]
    assert summary.alerts[0].message.startswith("loss turned NaN at step 2.")
    recovered = summary_of(text + row(step=5, loss=2.0))
    assert (recovered.health.state, [each.severity for each in recovered.alerts]) == ("running", ["warning"])


def test_a_resume_from_before_the_nan_clears_it():
    summary = summary_of(RUNNING + steps([11, 12], loss=math.nan) + header() + steps([6, 7]))
    assert (summary.health.state, summary.alerts) == ("running", ())


@pytest.mark.parametrize(
    "text",
    [
        logs.llmc(1) + logs.llmc(2),
        steps([1, 2], grad_norm=math.inf),
        logs.llmc(1) + "sample: RuntimeError: CUDA out of memory is a common error\nValueError: so is this\n",
        logs.llmc(1) + OOM + logs.llmc(2),
        OOM + "a line in a format that podmon does not read\n" * 300,
    ],
    ids=["nanz", "infinite gradient", "sample text", "recovered", "outlived"],
)
def test_no_false_alarm(text):
    summary = summary_of(text)
    assert (summary.health.failure, summary.alerts) == (None, ())


@pytest.mark.parametrize(
    ("last_words", "cause"),
    [
        (OOM, "oom"),
        (
            "".join(f"[rank1]: {line}\n" for line in OOM.splitlines()) + TRACEBACK + "x.ChildFailedError: \n",
            "oom",
        ),
        ("[CUDA ERROR] at file train_gpt2.cu:300:\nout of memory\n", "oom"),
        (TRACEBACK + "OSError: [Errno 28] No space left on device\n", "disk_full"),
        (TRACEBACK + "torch.distributed.DistBackendError: NCCL error\n", "nccl"),
        (TRACEBACK + "AssertionError\n", "error"),
        ("run.sh: line 12:  4242 Killed                  python train.py\n", "killed"),
    ],
    ids=range(7),
)
def test_a_crash_even_after_the_last_step(last_words, cause):
    summary = summary_of(logs.llmc(10, 10) + last_words)
    assert (summary.health.state, summary.health.failure) == ("failed", cause)
    assert [(each.kind, each.severity) for each in summary.alerts] == [(cause, "critical")]
