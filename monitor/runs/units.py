"""Numbers in words, the same on the screen and in `status`."""

import math
import re
import time

from ..logs.records import TOKENS_PER_SECOND

DASH = "–"
_GIB = 2**30
_MAX_PRICE = 1_000_000
_MAX_COUNT = 10**15
_GROUPED = re.compile(r"\d{1,3}(,\d{3})+")
_DOTTED = re.compile(r"\d+\.\d{3}")  # 5.000 is five thousand in much of the world


def value(number: float | None) -> str:
    """A metric, to about five digits."""
    if number is None:
        return DASH
    if math.isnan(number):
        return "NaN"
    size = abs(number)
    if math.isinf(number) or size == 0:
        return f"{number:g}"
    if size < 0.01 or size >= 1e15:
        return f"{number:.2e}"
    if size >= 1e5:
        return count(number)
    if size >= 1000:
        return f"{number:,.0f}"
    return f"{number:.{4 if size < 10 else 3 if size < 100 else 2}f}"


def metric_name(name: str) -> str:
    return "tok/s" if name == TOKENS_PER_SECOND else name


def count(number: float | None) -> str:
    """62.1k, 124k, 1.63M."""
    if number is None or not math.isfinite(number):
        return DASH
    rounded = float(f"{number:.3g}")
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:.3g}{suffix}"
    return f"{rounded:.3g}"


def duration(seconds: float | None) -> str:
    """42s, 5m 12s, 45h 39m, 9d 21h. Hours run to 100, since rent is by the hour."""
    if seconds is None:
        return DASH
    if round(seconds) < 60:
        return f"{round(seconds)}s"
    if round(seconds) < 3600:
        return "{}m {:02}s".format(*divmod(round(seconds), 60))
    if round(seconds / 60) < 6000:
        return "{}h {:02}m".format(*divmod(round(seconds / 60), 60))
    days, hours = divmod(round(seconds / 3600), 24)
    return f"{days}d {hours}h" if days < 10_000 else f"{count(days)}d"


def span(low: float, high: float) -> str:
    return f"{duration(low)} to {duration(high)}"


def steps(step: int | None, total: int | None) -> str:
    at = DASH if step is None else f"{step:,}"
    return f"{at} / {total:,}" if total else at


def percent(fraction: float) -> str:
    """Rounded down, so that 100% means done."""
    return f"{math.floor(fraction * 1000 + 1e-9) / 10:g}%"


def step_time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms/step" if seconds < 0.9995 else f"{seconds:,.2f} s/step"


def money(dollars: float | None) -> str:
    if dollars is None:
        return DASH
    if 0 < dollars < 0.01:
        return f"${dollars:.4f}" if dollars >= 0.00005 else "$0.00"
    return f"${dollars:,.2f}" if dollars < 1e5 else f"${count(dollars)}"


def price(dollars: float) -> str:
    """A unit price, with the digits that cents would lose."""
    if not 0 < dollars < 1 or round(dollars, 2) == round(dollars, 6):
        return money(dollars)
    return f"${dollars:.{min(8, max(3, 1 - math.floor(math.log10(dollars * 1.005))))}f}"


def gibibytes(size: int | None) -> str:
    return DASH if size is None else f"{size / _GIB:.{1 if size < 1000 * _GIB else 0}f}"


def memory(used: int | None, total: int | None) -> str:
    return f"{gibibytes(used)}/{gibibytes(total)} GiB"


def disk(size: int | None) -> str:
    if size is None:
        return DASH
    if size >= 1e12:
        return f"{size / 1e12:,.1f} TB"
    return f"{size / 1e9:.{0 if size >= 1e10 else 1}f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def reading(number: float | None, unit: str = "") -> str:
    return DASH if number is None else f"{number:.0f}{unit}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clock(moment: float, now: float) -> str:
    """Local time, with the day when it is not today."""
    if abs(moment - now) > 50 * 365 * 86_400:
        return DASH
    then = time.localtime(moment)
    if then[:3] == time.localtime(now)[:3]:
        return time.strftime("%H:%M", then)
    if abs(moment - now) < 6 * 86_400:
        return time.strftime("%a %H:%M", then)
    return time.strftime("%b %d %H:%M" if abs(moment - now) < 300 * 86_400 else "%Y-%m-%d", then)


def parse_price(text: str) -> float:
    """`1.39`, `$1.39` or `$1.39/h`. The message of the ValueError follows the name of the setting."""
    bare = text.strip().lower().removeprefix("$")
    try:
        number = float(bare.removesuffix("/hr").removesuffix("/h").removesuffix("/kwh"))
    except ValueError:
        number = math.nan
    if number < 0:
        raise ValueError(f"cannot be negative ({text.strip()[:20]}); give a price such as 1.39")
    if not number <= _MAX_PRICE:
        raise ValueError(f"must be a price such as 1.39, up to {_MAX_PRICE:,}, not {text[:20]!r}")
    return abs(number)


def parse_count(text: str) -> int:
    """`524288`, `524,288` or `5e4`."""
    try:
        number = float(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
    except ValueError:
        number = math.nan
    if not (1 <= number <= _MAX_COUNT and number.is_integer()) or _DOTTED.fullmatch(text):
        raise ValueError(
            f"must be a whole number from 1 to {_MAX_COUNT:.0e}, such as 5000, not {text[:20]!r}"
        )
    return int(number)
