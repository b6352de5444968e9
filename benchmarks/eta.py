"""Backtest the ETA against a running mean: python benchmarks/eta.py FOLDER

FOLDER holds one CSV a run, with the columns `steps_done,seconds`. Each run is estimated at every 1% from
5% to 90%, from the rows so far alone.
"""

import csv
import sys
from bisect import bisect_right
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from podmon.runs.pace import estimate_pace


class Trial(NamedTuple):
    error: float  # as a share of the time that truly remained
    running_mean_error: float
    range_holds: bool
    range_width: float  # as a share of the estimate


def backtest(path: Path) -> list[Trial]:
    with path.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if int(row["steps_done"])]
    steps, clock = [int(row["steps_done"]) for row in rows], [float(row["seconds"]) for row in rows]
    trials = []
    for percent in range(5, 91):
        known = bisect_right(steps, steps[-1] * percent / 100)
        pace = estimate_pace(steps[:known], clock[:known])
        if pace is None:
            sys.exit(f"{path} has too few rows for an estimate at {percent}%")
        truth = (clock[-1] - clock[known - 1]) / (steps[-1] - steps[known - 1])
        errors = (abs(seconds / truth - 1) for seconds in (pace.seconds, clock[known - 1] / steps[known - 1]))
        trials.append(Trial(*errors, pace.low <= truth <= pace.high, (pace.high - pace.low) / pace.seconds))
    return trials


def main() -> None:
    runs = (
        {path.stem: backtest(path) for path in sorted(Path(sys.argv[1]).glob("*.csv"))}
        if sys.argv[1:]
        else {}
    )
    if not runs:
        sys.exit(__doc__)
    runs["all"] = [trial for trials in runs.values() for trial in trials]
    print(f"{'run':<28}{'error':>8}{'running mean':>14}{'range holds':>13}{'median width':>14}")
    for name, trials in runs.items():
        errors, baselines, holds, widths = zip(*trials, strict=True)
        print(
            f"{name:<28}{fmean(errors):>8.1%}{fmean(baselines):>14.1%}{fmean(holds):>13.0%}{median(widths):>14.1%}"
        )


if __name__ == "__main__":
    main()
