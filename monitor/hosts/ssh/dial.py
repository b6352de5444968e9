"""Reach a Target and log in, through its jump hosts if it has any."""

import logging
import os
import socket
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import paramiko

from ..remote import Ask, HostError, Question
from .attempt import LINK_ERRORS, Attempt
from .config import Hop, resolve
from .keyring import Keyring
from .known_hosts import HostKey, KnownHosts
from .login import Login
from .target import Target

_CHECK = "check the address and that the pod is running; a restart changes its port"
_MAX_PACKET = 16 * 1024  # only a whole packet counts as a sign of life, so a slow link needs small ones

logging.getLogger("paramiko").addHandler(logging.NullHandler())  # else it prints tracebacks over the screen


@dataclass(frozen=True, slots=True)
class Trust:
    """What all hosts share."""

    known_hosts: KnownHosts
    keyring: Keyring


class _Transport(paramiko.Transport):
    def run(self) -> None:
        with suppress(*LINK_ERRORS):  # its last step is to close its channel through a jump host, gone or not
            super().run()


class Dialer:
    def __init__(self, target: Target, trust: Trust, timeout: float) -> None:
        self._target, self._trust, self._timeout = target, trust, timeout
        self._logins: dict[Hop, Login] = {}
        self.hop: Hop | None = None  # the target, as last resolved

    def dial(self, attempt: Attempt, ask: Ask) -> paramiko.Transport:
        """The configuration is read each time, so that a port corrected there takes effect."""

        def ask_at_leisure(question: Question) -> str | None:
            attempt.allow(None)
            try:
                return ask(question)
            finally:
                attempt.allow(self._timeout)

        hops = resolve(self._target)
        self.hop, transport = hops[-1], None
        for hop in hops:
            login = self._logins.setdefault(hop, Login(hop, self._trust.keyring))
            try:
                transport = login.run(
                    partial(self._open, hop, transport, attempt, ask_at_leisure), ask_at_leisure
                )
            except LINK_ERRORS as error:
                raise self._explain(hop, error, attempt) from None
        assert transport is not None
        return transport

    def _open(
        self, hop: Hop, through: paramiko.Transport | None, attempt: Attempt, ask: Ask
    ) -> paramiko.Transport:
        """A connection whose host key has been checked."""
        attempt.allow(None)
        way = self._way_to(hop, through, attempt)
        attempt.allow(self._timeout)
        transport = _Transport(way, default_max_packet_size=_MAX_PACKET)
        attempt.own(transport.close)
        transport.banner_timeout = transport.handshake_timeout = 2 * self._timeout  # ours comes first
        _prefer(transport, {key.kind for key in self._trust.known_hosts.trusted(hop)})
        transport.start_client()
        key = transport.get_remote_server_key()
        self._trust.known_hosts.check(hop, HostKey(key.get_name(), key.get_base64()), ask)
        attempt.allow(2 * self._timeout)  # a server pauses after each wrong password
        return transport

    def _way_to(
        self, hop: Hop, through: paramiko.Transport | None, attempt: Attempt
    ) -> socket.socket | paramiko.Channel:
        if through is not None:
            try:
                return through.open_channel(
                    "direct-tcpip", (hop.host, hop.port), ("127.0.0.1", 0), timeout=self._timeout
                )
            except paramiko.SSHException as error:
                reason = error.text.lower() if isinstance(error, paramiko.ChannelException) else "no answer"
                raise HostError(f"the jump host cannot reach {hop.place} ({reason})", _CHECK) from None
        if hop.proxy_command:
            way = _run_proxy(hop.proxy_command, attempt)
        else:
            way = socket.create_connection((hop.host, hop.port), self._timeout)
            way.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        attempt.own(partial(way.shutdown, socket.SHUT_RDWR))
        attempt.own(way.close)
        return way

    def _explain(self, hop: Hop, error: Exception, attempt: Attempt) -> HostError:
        if isinstance(error, socket.gaierror):
            return HostError(f"there is no host called {hop.host}", "check the name, and your network")
        if isinstance(error, ConnectionRefusedError):
            return HostError(f"{hop.place} refused the connection", _CHECK)
        if attempt.has_timed_out or isinstance(error, TimeoutError):
            return HostError(f"{hop.place} did not answer within {self._timeout:g} s", _CHECK)
        if isinstance(error, paramiko.ssh_exception.IncompatiblePeer):
            return HostError(f"{hop.place} has no cipher or key type that is still safe", "update its sshd")
        if hop.proxy_command:
            return HostError(
                f"the ProxyCommand for {hop.place} ended", f"try `ssh {self._target.name}` to see why"
            )
        if "banner" in str(error) or "protocol version" in str(error):
            return HostError(f"{hop.place} does not speak SSH, or is still starting", "check the port")
        if isinstance(error, OSError) and error.strerror:
            return HostError(f"cannot reach {hop.place}: {error.strerror.lower()}", _CHECK)
        return HostError(f"{hop.place} closed the connection", _CHECK)


def _prefer(transport: paramiko.Transport, kinds: set[str]) -> None:
    """A server has keys of several types. Ask for one that is known, or it would seem to have changed."""
    options = transport.get_security_options()
    options.key_types = sorted(
        options.key_types, key=lambda name: ("ssh-rsa" if name.startswith("rsa-") else name) not in kinds
    )


def _run_proxy(command: str, attempt: Attempt) -> socket.socket:
    if os.name == "nt":
        raise HostError("ProxyCommand does not work on Windows", "use ProxyJump", is_refusal=True)
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            ["/bin/sh", "-c", f"exec {command}"],
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            stderr=subprocess.DEVNULL,
        )
    attempt.own(process.kill)
    attempt.own(process.wait)
    return ours
