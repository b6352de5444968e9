"""The state of the link to a pod, in words. A lost link must never read like a stalled run."""

from ..live.snapshot import Link
from ..runs import units
from .ink import Line, tail_of


def short_host(label: str, width: int) -> str:
    """Keeps what tells pods apart: the port or, at a provider's proxy, the user."""
    if len(label) > width:
        label = label.removeprefix("root@")
    if len(label) <= width or label.rpartition(":")[2].isdigit():
        return tail_of(label, width)
    return label[: width - 1] + "…"


def link_state(link: Link | None, now: float) -> tuple[Line, Line]:
    """A word, and a note on it, for a link that is not up."""
    if link is not None and link.question is not None:
        return [("◆ waiting", "accent bold")], [(link.question.topic, "accent")]
    if link is not None and link.heard_at is not None:
        return [("⊘ disconnected", "warning bold")], [(f"{_staleness(link.heard_at, now)} stale", "warning")]
    if link is not None and link.problem is not None:
        return [("⊘ unreachable", "critical bold")], []
    return [("◌ connecting", "accent bold")], []


def link_trouble(link: Link, now: float) -> str:
    """What happens next comes before why, since the reason may be long and be cut."""
    if link.question is not None:
        return f"Waiting for you: {link.question.topic}. Press c."
    if link.is_trying:
        next_try = "Connecting…"
    elif link.retry_at is None:
        next_try = "Press c to try again."
    else:
        next_try = f"Next try in {units.duration(max(1.0, link.retry_at - now))}, or press c."
    return f"{next_try} Cause: {link.problem}." if link.problem else next_try


def stale_notice(link: Link, now: float, last_state: str) -> str:
    seen = "" if link.heard_at is None else f" The run {last_state} {_staleness(link.heard_at, now)} ago."
    return f"Link down.{seen} {link_trouble(link, now)}"


def _staleness(heard_at: float, now: float) -> str:
    return units.duration(max(0.0, now - heard_at))
