"""Forward a loopback port to the pod. The port stays open across reconnects."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import paramiko

from ..remote import Forward, HostError
from .attempt import LINK_ERRORS

_WINDOW = 256 * 1024  # on a slow link the heartbeat queues behind this much
_PIECE = 32 * 1024
_OPEN_TIMEOUT = 10.0


class Forwarder:
    def __init__(self, forward: Forward, transport: Callable[[], paramiko.Transport | None]) -> None:
        self.problem: str | None = None
        self.forward, self._transport = forward, transport
        try:
            self._listener = socket.create_server(("127.0.0.1", forward.local_port))
        except OSError as error:
            reason = os.strerror(error.errno).lower() if error.errno else str(error)
            cause = f"cannot forward from port {forward.local_port} here: {reason}"
            raise HostError(cause, f"choose another with -L LOCAL_PORT:{forward.port}") from None
        threading.Thread(target=self._accept, name="forward", daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        while self._listener.fileno() >= 0:
            with suppress(OSError):
                threading.Thread(target=self._serve, args=self._listener.accept(), daemon=True).start()

    def _serve(self, client: socket.socket, origin: tuple[str, int]) -> None:
        with client, suppress(*LINK_ERRORS):
            if (channel := self._open(origin)) is None:
                return
            with channel:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                upward = threading.Thread(target=_pump, args=(client, channel), daemon=True)
                upward.start()
                _pump(channel, client)
                while upward.is_alive() and not channel.closed:
                    upward.join(1)
                client.shutdown(socket.SHUT_RDWR)

    def _open(self, origin: tuple[str, int]) -> paramiko.Channel | None:
        transport, forward = self._transport(), self.forward
        if transport is None:
            return None
        try:
            channel = transport.open_channel(
                "direct-tcpip", (forward.host, forward.port), origin, _WINDOW, timeout=_OPEN_TIMEOUT
            )
        except paramiko.ChannelException as error:
            is_unused = error.code == paramiko.common.OPEN_FAILED_CONNECT_FAILED
            reason = "nothing listens there yet" if is_unused else "this server forwards no ports"
            self.problem = f"Cannot forward to port {forward.port} on the pod: {reason}."
            return None
        self.problem = None
        return channel


def _pump(source: socket.socket | paramiko.Channel, sink: socket.socket | paramiko.Channel) -> None:
    try:
        while data := source.recv(_PIECE):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except LINK_ERRORS:
        for end in (source, sink):
            if isinstance(end, paramiko.Channel):
                with suppress(*LINK_ERRORS):
                    end.close()
