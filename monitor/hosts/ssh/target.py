"""Read a host as people have it: `user@host:port`, an alias, or a whole ssh command line."""

import ipaddress
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..remote import Forward, HostError

_NAME = re.compile(r"\w[\w.-]*")
_USER = re.compile(r"\w[\w.@+=-]*")
_ADDRESS = re.compile(r"(?:(?P<user>.+)@)?(?:\[(?P<enclosed>[^\]]*)\]|(?P<name>[^:]*))(?::(?P<port>[^:]*))?")
_FORWARD = re.compile(
    r"(?:(?:(?P<bind>\[[^\]]*\]|[^:]*):)??(?P<local>\d+):(?:(?P<host>\[[\w:.]+\]|[\w.-]+):)?)?(?P<remote>\d+)"
)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_WITH_VALUE = "BbcDEeFIiJLlmOoPpQRSWw"  # ssh's flags
_RESOLVED_BY_SSH = "FJo"
_FORMS = "write HOST, HOST:PORT, USER@HOST:PORT, or paste the ssh command"


@dataclass(frozen=True, slots=True)
class Target:
    name: str  # a host name, an address or an alias
    user: str | None = None
    port: int | None = None
    keys: tuple[str, ...] = ()
    forwards: tuple[Forward, ...] = ()
    options: tuple[tuple[str, str], ...] = ()  # ssh's -F, -J and -o, with their values
    is_pod: bool = False  # the user is root, unless given or configured

    @property
    def label(self) -> str:
        return (f"{self.user}@" if self.user else "") + address(self.name, self.port)


def address(name: str, port: int | None) -> str:
    return name if port is None else f"[{name}]:{port}" if ":" in name else f"{name}:{port}"


def parse_target(text: str) -> Target:
    text = text.strip().removeprefix("$ ")
    if text.split()[:1] == ["ssh"]:
        return _parse_command(text)
    target = parse_address(text)
    return replace(target, is_pod=target.port is not None)


def parse_address(text: str) -> Target:
    text = text.removeprefix("ssh://").removesuffix("/") if text.startswith("ssh://") else text
    if joined := re.fullmatch(r"(?:[\w.-]+@)?([\w.-]+(?::\d+)?):([~/].*|[^:@]*[./][^:@]*)", text):
        raise HostError(f"{_shown(text)} joins a host and a path", f"part them: {joined[1]} {joined[2]}")
    user, _, rest = text.rpartition("@")
    found = _ADDRESS.fullmatch(text)
    if _is_ipv6(rest):
        name, port = rest, None
    elif found and (_is_ipv6(name := found["enclosed"] or found["name"] or "") or _NAME.fullmatch(name)):
        port = found["port"]
    else:
        raise HostError(f"{_shown(text)} is not a host", _FORMS)
    return Target(name, _user(user) if "@" in text else None, None if port is None else parse_port(port))


def parse_port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 5 and 0 < int(text) < 65536):
        raise HostError(f"{text[:20]!r} is not a port", "give a number from 1 to 65535")
    return int(text)


def parse_forward(text: str) -> Forward:
    """`PORT`, `LOCAL:PORT`, or ssh's `[BIND:]LOCAL:HOST:PORT`."""
    found = _FORWARD.fullmatch(text)
    if not found:
        raise HostError(
            f"-L {text[:40]!r} is not a port to forward", "write -L 8000, or -L LOCAL_PORT:POD_PORT"
        )
    if found["bind"] not in (None, *_LOOPBACK):
        raise HostError(f"-L {text[:40]} would open the port to others", "podmon binds to loopback only")
    port = parse_port(found["remote"])
    return Forward(parse_port(found["local"] or str(port)), (found["host"] or "localhost").strip("[]"), port)


def flag_takes_next_word(word: str) -> bool:
    """Whether an ssh flag, or a bundle such as `-tp`, has its value in the word after it."""
    return 0 < _letter_with_value(word) == len(word) - 1


def _parse_command(line: str) -> Target:
    lexer = shlex.shlex(line.replace("\\\n", " "), posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""  # a backslash is a Windows path's
    try:
        words = list(lexer)[1:]
    except ValueError:
        raise HostError("the ssh command has an unclosed quote", "paste it again") from None
    flags = list(_flags(iter(words)))
    places = [value for letter, value in flags if not letter]
    if len(places) != 1:
        trouble = "names no host" if not places else "also has a command to run"
        raise HostError(f"the ssh command {trouble}", "it should look like: ssh root@203.0.113.7 -p 22114")
    target = parse_address(places[0])
    for letter, value in flags:
        if letter == "p":
            target = replace(target, port=parse_port(value))
        elif letter == "l":
            target = replace(target, user=_user(value))
        elif letter == "i":
            target = replace(target, keys=(*target.keys, value))
        elif letter == "L":
            forward = replace(parse_forward(value), is_required=False)
            target = replace(target, forwards=(*target.forwards, forward))
        elif letter and letter in _RESOLVED_BY_SSH:
            target = replace(target, options=(*target.options, (f"-{letter}", value)))
    return target


def _flags(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Each flag that has a value, and each other word with no letter."""
    for word in words:
        if not word.startswith("-"):
            yield "", word
        elif at := _letter_with_value(word):
            value = word[at + 1 :] or next(words, None)
            if value is None:
                raise HostError(f"-{word[at]} in the ssh command has no value", "paste the whole command")
            yield word[at], value


def _letter_with_value(word: str) -> int:
    """Where it is in a bundle of flags; 0, the place of the dash, if there is none."""
    return next((at for at, letter in enumerate(word) if letter in _WITH_VALUE), 0)


def _user(text: str) -> str:
    if ":" in text:
        raise HostError("a password does not belong in the host", "leave it out, and podmon will ask for it")
    if not _USER.fullmatch(text):
        raise HostError(f"{text[:40]!r} is not a user name", _FORMS)
    return text


def _is_ipv6(text: str) -> bool:
    try:
        ipaddress.IPv6Address(text)
    except ValueError:
        return False
    return bool(re.fullmatch(r"[\w:.%-]+", text))


def _shown(text: str) -> str:
    """Without what may be a password."""
    return repr(text.rpartition("@")[2][:60])
