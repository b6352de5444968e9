"""Check the paths that the user named, before anything is drawn."""

from ..hosts import Host, Kind
from .errors import UsageError


def checked_kind(host: Host, path: str, *, may_be_missing: bool = False) -> Kind:
    if not path:
        raise UsageError("the path is empty; name a log file or a folder")
    try:
        kind = host.kind(path)
    except OSError as error:
        raise unreadable(path, error.strerror or str(error)) from None
    if kind == "missing" and not may_be_missing:
        raise UsageError(f"there is no file or folder {path}; check the path, or see `podmon --help`")
    return kind


def unreadable(path: str, reason: str) -> UsageError:
    remedy = (
        "check its permissions"
        if "ermission" in reason
        else "name the file that your training writes its log to"
    )
    return UsageError(f"cannot read {'standard input' if path == '-' else path}: {reason}; {remedy}")
