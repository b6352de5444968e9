"""Check the paths that the user named, before anything is drawn."""

import re

from ..agent.paths import expand
from ..hosts import STDIN, Host, Kind, Remote
from .errors import UsageError


def checked_kind(host: Host, path: str, *, may_be_missing: bool = False) -> Kind:
    if not path:
        raise UsageError("the path is empty; name a log file or a folder")
    is_remote = isinstance(host, Remote)
    try:
        kind = "pipe" if path == STDIN else host.kind(path)
    except OSError as error:
        raise unreadable(host, path, error.strerror or str(error)) from None
    if kind == "pipe" and is_remote:
        raise unreadable(host, path, "a pipe cannot be followed over SSH")
    if kind == "missing" and not may_be_missing:
        remedy = _remedy_on_a_pod(path) if is_remote else "check the path, or see `podmon --help`"
        if _looks_like_a_host(path) and not is_remote:
            remedy = "for a pod, use `podmon attach HOST` or --host HOST"
        raise UsageError(f"there is no file or folder {located(host, path)}; {remedy}")
    return kind


def located(host: Host, path: str) -> str:
    return f"{path} on {host.label}" if isinstance(host, Remote) else path


def unreadable(host: Host, path: str, reason: str) -> UsageError:
    remedy = (
        "check its permissions"
        if "ermission" in reason
        else "name the file that your training writes its log to"
    )
    return UsageError(
        f"cannot read {'standard input' if path == STDIN else located(host, path)}: {reason}; {remedy}"
    )


def _looks_like_a_host(path: str) -> bool:
    return bool(re.fullmatch(r"[^/]+:\d+|[^/]+@[^/]+", path))


def _remedy_on_a_pod(path: str) -> str:
    home = f"{expand('~')}/"
    if path.startswith(home):
        return (
            f"for the pod's home folder write '~/{path.removeprefix(home)}' in quotes, or leave the path out"
        )
    return "check the path, or leave it out and podmon finds the run"
