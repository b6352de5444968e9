"""JSON lines: podmon's own training log, and any other with a `step` on each row."""

import json
import re
from collections.abc import Callable
from typing import Any

from .crashes import cause_of
from .format import BadLineError, Format
from .records import LOSS, MAX_COUNT, VAL_LOSS, End, Event, Header, Metrics, Record
from .text import plain

_fast_loads: Callable[[str], Any]
try:
    from orjson import loads as _fast_loads
except ImportError:
    _fast_loads = json.loads

SCHEMA = 1
MAX_DEPTH = 8  # of nested objects whose numbers are charted
_MAX_NAME = 80
_MAX_MESSAGE = 2_000

_LOSS_KEYS = ("loss", "train_loss", "train/loss")
_VAL_KEYS = ("val_loss", "val/loss", "eval_loss", "eval/loss")
_QUOTED_NUMBER = re.compile(
    r"[-+]?(\d{1,30}(\.\d{1,30})?(e[-+]?\d{1,3})?|nan|inf|infinity)", re.IGNORECASE | re.ASCII
)
_PRINTED_FLOAT = re.compile(r'(?<=":) ?-?(nan|inf)(?= ?[,}])')  # as an f-string writes them

Row = dict[str, Any]


class JsonLines(Format):
    name = "jsonl"
    title = "JSON lines with a step"

    def __init__(self) -> None:
        self._loss_key: str | None = None

    def is_whole(self, line: str) -> bool:
        try:
            return line.rstrip().endswith("}") and bool(_load(line))
        except BadLineError:
            return False

    def parse(self, line: str) -> list[Record]:
        row = _load(line)
        time = _timestamp(row.get("time"))
        kind = row.get("type")
        if kind == "header":
            return _header(row, time)
        if kind == "end":
            return [_end(row, time)]
        if kind == "checkpoint":
            return [Event("checkpoint", _checkpoint(row), _count(row.get("step")), time)]
        if kind == "event":
            name = _text(row.get("kind"))[:_MAX_NAME] or "event"
            return [Event(name, _text(row.get("message")), _count(row.get("step")), time)]
        return self._metrics(row, time)

    def _metrics(self, row: Row, time: float | None) -> list[Record]:
        kind = row.get("type")
        step_key = "global_step" if "global_step" in row else "step"
        if step_key not in row and kind not in ("step", "eval"):
            return []
        step = _count(row.pop(step_key, None))
        if step is None:
            raise BadLineError
        total = _count(row.pop("total_steps", None))
        if time is not None:
            del row["time"]
        values: dict[str, float] = {}
        _collect(row, "", values, 1)
        if isinstance(row.get(LOSS), str) and LOSS not in values:
            raise BadLineError
        self._name_losses(values, evaluation=kind == "eval")
        if not values:
            return []
        training = kind == "step" or LOSS in values
        if not training and self._loss_key is None:  # a job may have no loss at all
            training = kind != "eval" and VAL_LOSS not in values
        if step == 0 and training:
            self.first_step = 0
        elapsed = _finite(values.get("elapsed"))
        return [Metrics(step, values, training, total or None, time=time, elapsed=elapsed)]

    def _name_losses(self, values: dict[str, float], evaluation: bool) -> None:
        if VAL_LOSS not in values:
            for key in (*_VAL_KEYS, LOSS) if evaluation else _VAL_KEYS:
                if key in values:
                    values[VAL_LOSS] = values.pop(key)
                    break
        if evaluation:
            if LOSS in values:
                values["eval/train_loss"] = values.pop(LOSS)
            return
        # The first spelling sticks: a closing `train_loss` after rows of `loss` is the run's mean.
        self._loss_key = self._loss_key or next((key for key in _LOSS_KEYS if key in values), None)
        if LOSS not in values and self._loss_key in values:
            values[LOSS] = values.pop(self._loss_key)


def _load(line: str) -> Row:
    if not line.lstrip().startswith("{"):
        raise BadLineError
    try:
        row: Row = _fast_loads(line)
    except (ValueError, RecursionError):
        try:
            row = json.loads(_PRINTED_FLOAT.sub(_in_quotes, line))  # unlike orjson, takes a bare NaN
        except (ValueError, RecursionError):
            raise BadLineError from None
    return row


def _in_quotes(found: re.Match[str]) -> str:
    return f'"{found[0].strip()}"'


def _collect(row: Row, prefix: str, values: dict[str, float], depth: int) -> None:
    for key, value in row.items():
        kind = type(value)
        if kind is float:
            values[_metric_name(prefix, key)] = value
        elif (kind is int and abs(value) < 1e300) or (kind is str and _QUOTED_NUMBER.fullmatch(value)):
            values[_metric_name(prefix, key)] = float(value)
        elif kind is dict and depth < MAX_DEPTH:
            _collect(value, f"{_metric_name(prefix, key)}/", values, depth + 1)


def _metric_name(prefix: str, key: str) -> str:
    if prefix or len(key) > _MAX_NAME or not key.isprintable():
        return (prefix + plain(key))[:_MAX_NAME]
    return key


def _header(row: Row, time: float | None) -> list[Record]:
    total, tokens = _count(row.get("total_steps")), _count(row.get("tokens_per_step"))
    records: list[Record] = [Header(total or None, tokens or None, time)]
    schema = _count(row.get("schema"))
    if schema is not None and schema > SCHEMA:
        message = f"this log has schema {schema} and podmon knows {SCHEMA}; upgrade to read all of it"
        records.append(Event("warning", message, None, time))
    return records


def _end(row: Row, time: float | None) -> End:
    status, message = row.get("status", "finished"), _text(row.get("message"))
    if status == "failed":
        return End("failed", message, cause_of(message), time)
    if status not in ("finished", "stopped"):
        raise BadLineError
    return End(status, message, None, time)


def _checkpoint(row: Row) -> str:
    path, size = _text(row.get("path")), _finite(row.get("bytes"))
    if not size:
        return path
    return f"{path}, {size / 1e9:.1f} GB" if size >= 1e9 else f"{path}, {size / 1e6:.1f} MB"


def _finite(value: Any) -> float | None:
    if type(value) is str and _QUOTED_NUMBER.fullmatch(value):
        value = float(value)
    return float(value) if type(value) in (float, int) and -MAX_COUNT <= value <= MAX_COUNT else None


def _timestamp(value: Any) -> float | None:
    """Epoch seconds or milliseconds. Any other `time` is a duration or the like."""
    number = _finite(value) or 0.0
    return number if 1e9 < number < 1e10 else number / 1000 if 1e12 < number < 1e13 else None


def _count(value: Any) -> int | None:
    number = _finite(value)
    return int(number) if number is not None and number >= 0 and number.is_integer() else None


def _text(value: object) -> str:
    return plain(value[:_MAX_MESSAGE]) if isinstance(value, str) else ""
