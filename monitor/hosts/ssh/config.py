"""Apply the user's ssh configuration to a Target. `ssh -G` does the work: only it knows all the rules."""

import getpass
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from ...agent.paths import expand
from ..remote import HostError
from .target import Target, address, parse_address, parse_port

Options = dict[str, list[str]]

MAX_JUMPS = 8
_TIMEOUT = 10.0
_DEFAULT_KEYS = ("~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa")
_NOBODY = "podmon-no-user"


@dataclass(frozen=True, slots=True)
class Hop:
    """One machine to log in to."""

    host: str
    port: int
    user: str
    keys: tuple[Path, ...] = ()  # which need not exist
    named_keys: tuple[Path, ...] = ()  # those of them that came with -i
    only_these_keys: bool = False
    key_alias: str | None = None
    known_hosts: tuple[Path, ...] = ()
    accepts_new: bool = False
    agent_socket: str | None = None  # in place of SSH_AUTH_SOCK
    proxy_command: str | None = None

    @property
    def place(self) -> str:
        return address(self.host, self.port)

    @property
    def label(self) -> str:
        return f"{self.user}@{self.place}"


def resolve(target: Target, jumps_left: int = MAX_JUMPS) -> list[Hop]:
    """The jump hosts in order, and last the target."""
    options = _options(target)
    user = _first(options, "user")
    if (
        target.is_pod
        and not target.user
        and user in (None, local_user())
        and user != "root"
        and not sets_user(target)
    ):
        target = replace(target, user="root")
        options = _options(target)  # a Match block may depend on the user
    hops = [_hop(target, options)]
    jumps = _first(options, "proxyjump")
    inherited = tuple(each for each in target.options if each[0] == "-F")
    for number, text in reversed(list(enumerate(jumps.split(",") if jumps else ()))):
        if len(hops) > jumps_left:
            raise HostError(f"{target.name} has over {MAX_JUMPS} jump hosts", "look for a loop in ProxyJump")
        # As in ssh, only the first jump host is reached by a way of its own.
        direct = (("-o", "ProxyJump=none"),) if number else ()
        jump = replace(parse_address(text), keys=target.keys, options=inherited + direct)
        hops = resolve(jump, jumps_left - len(hops)) + hops
    return hops


def _hop(target: Target, options: Options) -> Hop:
    host = _first(options, "hostname") or target.name
    port = target.port or parse_port(_first(options, "port") or "22")
    user = target.user or _first(options, "user") or local_user()
    tokens = {
        "h": host,
        "p": str(port),
        "r": user,
        "n": target.name,
        "u": local_user(),
        "d": str(expand("~")),
    }

    def filled(text: str) -> str:
        return re.sub(r"%(.)", lambda found: (tokens | {"%": "%"}).get(found[1], found[0]), text)

    def paths(texts: list[str]) -> tuple[Path, ...]:
        return tuple(expand(os.path.expandvars(filled(text))) for text in texts)

    known = " ".join(options.get("userknownhostsfile", []) + options.get("globalknownhostsfile", []))
    agent, proxy = options.get("identityagent", [None])[0], _first(options, "proxycommand")
    return Hop(
        host,
        port,
        user,
        keys=(*map(expand, target.keys), *paths(options.get("identityfile") or list(_DEFAULT_KEYS))),
        named_keys=tuple(map(expand, target.keys)),
        only_these_keys=_first(options, "identitiesonly") == "yes",
        key_alias=_first(options, "hostkeyalias"),
        known_hosts=(
            expand("~/.ssh/known_hosts"),
            *paths(re.split(r" (?=[~/]|\w:)", known) if known else []),
        ),
        accepts_new=_first(options, "stricthostkeychecking") in ("accept-new", "no", "false", "off"),
        agent_socket=str(paths([agent])[0]) if agent and agent != "SSH_AUTH_SOCK" else None,
        proxy_command=proxy and filled(proxy),
    )


def _first(options: Options, name: str) -> str | None:
    value = options.get(name, ["none"])[0]
    return None if value == "none" else value


def _options(target: Target) -> Options:
    ssh = shutil.which("ssh")
    if ssh is None:
        return _read_without_ssh(target)
    config = _config_file(target)
    arguments = [ssh, "-G", "-T", *(["-F", str(config)] if config else [])]
    arguments += [word for each in target.options if each[0] != "-F" for word in each]
    arguments += ["-l", target.user] if target.user else []
    arguments += ["-p", str(target.port)] if target.port else []
    try:
        done = subprocess.run(
            [*arguments, "--", target.name], stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT
        )
    except (OSError, subprocess.TimeoutExpired):
        raise HostError(f"`ssh -G {target.name}` did not answer", "check your ssh configuration") from None
    if done.returncode:
        reason = (done.stderr.decode(errors="replace").strip().splitlines() or ["it gives no reason"])[0]
        raise HostError(f"ssh rejects its configuration: {reason[:200]}", "correct that", is_refusal=True)
    options: Options = {}
    for line in os.fsdecode(done.stdout).splitlines():
        name, _, value = line.partition(" ")
        options.setdefault(name, []).append(value)
    return options


def _config_file(target: Target) -> Path | None:
    """None where ssh would read the right one by itself. It does not follow a changed HOME, but `~` does."""
    if named := [value for flag, value in target.options if flag == "-F"]:
        return expand(named[-1])
    own = expand("~/.ssh/config")
    return own if own != expand(f"~{local_user()}/.ssh/config") and own.is_file() else None


def sets_user(target: Target) -> bool:
    """ssh prints the local user's name both if it is configured and if none is, so ask with a fallback."""
    if not shutil.which("ssh"):
        return "user" in _read_without_ssh(target)
    config = _config_file(target) or expand("~/.ssh/config")
    with tempfile.TemporaryDirectory() as folder:
        wrapper = Path(folder, "config")
        wrapper.write_text(f'Include "{config.absolute().as_posix()}"\nUser {_NOBODY}\n', encoding="utf-8")
        options = _options(replace(target, options=(*target.options, ("-F", str(wrapper)))))
    return _first(options, "user") != _NOBODY


def _read_without_ssh(target: Target) -> Options:
    """paramiko's reader, which does not follow Include."""
    from paramiko import SSHConfig, SSHException

    path = _config_file(target) or expand("~/.ssh/config")
    try:
        found = dict(SSHConfig.from_path(str(path)).lookup(target.name)) if path.is_file() else {}
    except (OSError, ValueError, SSHException) as error:
        raise HostError(f"cannot read {path}: {error}", "correct that", is_refusal=True) from None
    for flag, value in target.options:
        if flag == "-J":
            found["proxyjump"] = value
        elif flag == "-o" and (option := re.fullmatch(r"(\w+)[= ]+(.*)", value)):
            found[option[1].lower()] = option[2]
    return {name: value if isinstance(value, list) else [value] for name, value in found.items() if value}


def local_user() -> str:
    if os.name == "posix":
        import pwd

        try:
            return pwd.getpwuid(os.getuid()).pw_name  # as ssh does; $USER may differ
        except KeyError:
            return "root"
    return getpass.getuser()
