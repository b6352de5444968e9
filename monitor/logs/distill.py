"""The standard output of the ternary distillation script: `Step 12/5000  | loss 45.12  | CE 7.1 ...`."""

import re

from .format import COUNT, NUMBER, BadLineError, Format, named_numbers
from .records import Metrics, Record

_STEP = re.compile(rf"Step {{1,8}}({COUNT})/({COUNT}) {{1,8}}\| {{1,8}}(?=loss )")
_LOSS = re.compile(rf"loss +{NUMBER} +\|")
_PART = r"(?:(\d{1,6}(?:\.\d{1,6})?)%s ?)?"
_ELAPSED = re.compile(r"\| {1,8}" + "".join(_PART % unit for unit in "dhms") + r" {0,8}ETA ")
_UNIT_SECONDS = (86_400, 3_600, 60, 1)


class DistillStdout(Format):
    name = "distill"
    title = "distillation output"

    def is_whole(self, line: str) -> bool:
        return _STEP.search(line) is not None and _ELAPSED.search(line) is not None

    def parse(self, line: str) -> list[Record]:
        found = _STEP.search(line)
        if found is None:
            return []
        rest = line[found.end() :]
        if not _LOSS.match(rest):
            raise BadLineError
        clock = _ELAPSED.search(rest)
        # The script's own ETA is left out: it is wrong after a resume.
        values = named_numbers(rest[: clock.start()] if clock else rest)
        row = Metrics(int(found[1]), values, total_steps=int(found[2]) or None)
        if clock and any(clock.groups()):
            parts = [
                (count, unit) for count, unit in zip(clock.groups(), _UNIT_SECONDS, strict=True) if count
            ]
            row.elapsed, row.elapsed_tick = sum(float(count) * unit for count, unit in parts), parts[-1][1]
        return [row]
