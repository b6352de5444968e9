"""nanochat's standard output: pretraining, mid-training and fine-tuning, often in one file."""

import re

from .format import COUNT, NUMBER, BadLineError, Format, named_numbers, number
from .records import (
    LOSS,
    MFU,
    STEP_MS,
    TOKENS,
    TOKENS_PER_SECOND,
    VAL_BPB,
    VAL_LOSS,
    End,
    Event,
    Header,
    Metrics,
    Record,
)

_TRAINING = re.compile(
    rf"step ({COUNT})(?:/({COUNT}))? \(({NUMBER})%\) \| (?=loss:)"
    rf"|Step ({COUNT})/({COUNT}) \| (?=Training loss:)"
)
_EVALUATION = re.compile(rf"Step ({COUNT}) \| (?=[\w @]{{1,40}}: )")
_DT = re.compile(rf"\| dt: ({NUMBER})ms")
_TOTAL_TIME = re.compile(rf"\| total time: ({NUMBER})m")
_WHOLE = re.compile(r"\| (?:total time|eta|remaining): [\d.]+[ms] *$")
_BATCH = re.compile(r"Total batch size (\d[\d,]{0,18}) => gradient accumulation")
_ITERATIONS = re.compile(
    r"(?:Calculated|Using user-provided) number of iterations[^\d]{0,60}(\d[\d,]{0,18})$"
)
_CHECKPOINT = re.compile(r"checkpoint_manager - INFO - Saved model (?:file|parameters) to: (.+)")

_PHRASES = {
    "Training loss": LOSS,
    "Validation loss": VAL_LOSS,
    "Validation bpb": VAL_BPB,
    "CORE metric": "core",
    "tok/sec": TOKENS_PER_SECOND,
    "bf16_mfu": MFU,
}
_PHRASE = re.compile("|".join(_PHRASES))


class Nanochat(Format):
    name = "nanochat"
    title = "nanochat output"
    first_step = 0

    def __init__(self) -> None:
        self._step: int | None = None
        self._tokens = 0.0

    def is_whole(self, line: str) -> bool:
        return _TRAINING.search(line) is not None and _WHOLE.search(line) is not None

    def parse(self, line: str) -> list[Record]:
        if found := _TRAINING.search(line):
            return [self._training(found, line[found.end() :])]
        if found := _EVALUATION.match(line):
            values = _fields(line[found.end() :])
            if LOSS in values or not values:  # someone else's training line
                return []
            self._step = int(found[1])
            return [Metrics(self._step, values, training=False)]
        if found := _BATCH.match(line):
            return [Header(tokens_per_step=int(number(found[1])) or None)]
        if found := _ITERATIONS.match(line):
            return [Header(total_steps=int(number(found[1])) or None)]
        if found := _CHECKPOINT.search(line):
            return [Event("checkpoint", found[1], self._step)]
        if line.startswith("Total training time:") and self._step is not None:
            return [End("finished")]
        return []

    def _training(self, found: re.Match[str], rest: str) -> Metrics:
        values = _fields(rest)
        if LOSS not in values or "|" not in rest:
            raise BadLineError
        step = int(found[1] or found[4])
        row = Metrics(step, values, total_steps=int(found[2] or found[5] or 0) or None)
        if found[3] and row.total_steps is None:
            row.fraction = number(found[3]) / 100
        if dt := _DT.search(rest):
            values[STEP_MS] = number(dt[1])
            row.step_seconds = values[STEP_MS] / 1000
        if total_time := _TOTAL_TIME.search(rest):
            row.elapsed = number(total_time[1]) * 60
        if "num_tokens" in values:
            self._tokens = values["num_tokens"] + (self._tokens if step else 0)
            values[TOKENS] = self._tokens
        self._step = step
        return row


def _fields(text: str) -> dict[str, float]:
    return named_numbers(_PHRASE.sub(lambda found: _PHRASES[found[0]], text).replace("|", " "))
