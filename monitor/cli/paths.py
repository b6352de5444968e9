"""Check the paths that the user named, before anything is drawn."""

from ..hosts import Host, Kind
from .errors import UsageError


def checked_kind(host: Host, path: str) -> Kind:
    if not path:
        raise UsageError("the path is empty; name a log file or a folder")
    try:
        return host.kind(path)
    except OSError as error:
        raise unreadable(path, error.strerror or str(error)) from None


def unreadable(path: str, reason: str) -> UsageError:
    remedy = (
        "check its permissions"
        if "ermission" in reason
        else "name the file that your training writes its log to"
    )
    return UsageError(f"cannot read {'standard input' if path == '-' else path}: {reason}; {remedy}")
