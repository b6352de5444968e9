"""llm.c: its standard output, and the terse main.log in its output folder."""

import re

from .format import COUNT, NUMBER, BadLineError, Format, named_numbers, number
from .records import LOSS, MFU, STEP_MS, TOKENS_PER_SECOND, VAL_LOSS, Event, Header, Metrics, Record

_STEP = re.compile(rf"step {{1,8}}({COUNT})/({COUNT}) \| (?:train )?loss ")
_LOSS = re.compile(rf" *({NUMBER}) (?:\(({NUMBER})z\))?\|")
_NORM = re.compile(rf"norm +({NUMBER}) (?:\(({NUMBER})z\))?\|")
_FIELDS = {
    "lr": re.compile(rf"lr ({NUMBER}) \|"),
    STEP_MS: re.compile(rf"[ (]({NUMBER}) ms \|"),
    MFU: re.compile(rf" ({NUMBER})% (?:\w{{1,8}} )?MFU"),
    TOKENS_PER_SECOND: re.compile(rf" ({NUMBER}) tok/s"),
}
_VAL = re.compile(rf"val loss ({NUMBER})$")
_WHOLE_VAL = re.compile(r"val loss \d+\.\d{6}$")
_HELLASWAG = re.compile(rf"HellaSwag: {COUNT}/{COUNT} = ({NUMBER})$")
_SETTING = re.compile(rf"\| (total batch size|train_num_batches) +\| ({COUNT}) +\|$")
_CHECKPOINT = re.compile(r"Writing model to (.+)")

_MAIN_LINE = re.compile(rf"s:({COUNT}) (?=(trl|tel|eval):)")
_MAIN_WHOLE = re.compile(r"s:\d+ (?:trl:\S+ lr:\S+ norm:\d+\.\d\d|(?:tel|eval):\d+\.\d{4})$")
_MAIN_NAMES = {"trl": LOSS, "tel": VAL_LOSS, "eval": "hellaswag", "norm": "grad_norm"}


class LlmcStdout(Format):
    name = "llmc"
    title = "llm.c output"

    def __init__(self) -> None:
        self._step: int | None = None
        # An evaluation names no step. Before a process's first step, that step will tell.
        self._early: dict[str, float] = {}

    def is_whole(self, line: str) -> bool:
        is_step = line.endswith(("tok/s", "tok/s)")) and _STEP.search(line) is not None
        return is_step or _WHOLE_VAL.match(line) is not None

    def parse(self, line: str) -> list[Record]:
        if found := _STEP.search(line):
            return self._training(int(found[1]), int(found[2]), line[found.end() :])
        if found := _VAL.match(line):
            return self._evaluation(VAL_LOSS, number(found[1]))
        if found := _HELLASWAG.match(line):
            return self._evaluation("hellaswag", number(found[1]))
        if found := _SETTING.match(line):
            self._step = None
            count = int(found[2]) or None
            return [Header(count) if found[1] == "train_num_batches" else Header(tokens_per_step=count)]
        if found := _CHECKPOINT.match(line):
            return [Event("checkpoint", found[1], self._step)]
        if line.startswith("skipping update due to"):
            return [Event("warning", line, self._step)]
        return []

    def _training(self, step: int, total: int, rest: str) -> list[Record]:
        loss = _LOSS.match(rest)
        if loss is None:
            raise BadLineError
        values = {LOSS: number(loss[1])}
        norm = _NORM.search(rest)
        if norm:
            values["grad_norm"] = number(norm[1])
        for name, pattern in _FIELDS.items():
            if found := pattern.search(rest):
                values[name] = number(found[1])
        if values.get(MFU, 0) < 0:  # -100% stands for an unknown card
            del values[MFU]
        for name, found in (("loss_z", loss), ("grad_norm_z", norm)):
            if found and found[2] and "nan" not in found[2]:  # (+nanz): too few steps for a z-score
                values[name] = number(found[2])
        seconds = values[STEP_MS] / 1000 if STEP_MS in values else None
        records: list[Record] = [Metrics(step, values, total_steps=total or None, step_seconds=seconds)]
        if self._early:
            records.insert(0, Metrics(max(step - 1, 0), self._early, training=False))
        self._step, self._early = step, {}
        return records

    def _evaluation(self, name: str, value: float) -> list[Record]:
        if self._step is None:
            self._early[name] = value
            return []
        return [Metrics(self._step, {name: value}, training=False)]


class LlmcMainLog(Format):
    name = "llmc-main"
    title = "llm.c's main.log"
    first_step = 0

    def is_whole(self, line: str) -> bool:
        return _MAIN_WHOLE.match(line) is not None

    def parse(self, line: str) -> list[Record]:
        found = _MAIN_LINE.match(line)
        if found is None:
            if line.startswith("s:"):
                raise BadLineError
            return []
        values = named_numbers(line[found.end() :])
        if found[2] not in values or "s" in values:
            raise BadLineError
        named = {_MAIN_NAMES.get(name, name): value for name, value in values.items()}
        return [Metrics(int(found[1]), named, training=found[2] == "trl")]
