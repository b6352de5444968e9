"""Messages to and from one running agent."""

import queue
import threading
import time
from collections.abc import Callable

import paramiko

from ...agent import protocol
from ...agent.wire import Packer, Unpacker, WireError
from .attempt import LINK_ERRORS

_READ = 256 * 1024
_LOOK = 0.5  # seconds; how long the pod's standard error may go unread


class Connection:
    """Reads and writes on threads of its own, since either can block for as long as a link is frozen."""

    def __init__(
        self,
        channel: paramiko.Channel,
        deliver: Callable[["Connection", protocol.ToClient], None],
        ping: float,
    ) -> None:
        self.ended = threading.Event()
        self.reason = "the connection was closed"
        self.heard_at = time.time()
        self._heard_at_steadily = time.monotonic()
        self._channel, self._deliver, self._ping = channel, deliver, ping
        self._outbox: queue.SimpleQueue[protocol.ToAgent | None] = queue.SimpleQueue()

    @property
    def silence(self) -> float:
        """By both clocks: one stands still while the laptop sleeps, and the other can be set back."""
        return max(time.time() - self.heard_at, time.monotonic() - self._heard_at_steadily)

    def start(self, code: bytes) -> None:
        self._channel.settimeout(_LOOK)
        threading.Thread(target=self._write, args=(code,), name="ssh write", daemon=True).start()
        threading.Thread(target=self._read, name="ssh read", daemon=True).start()

    def send(self, message: protocol.ToAgent) -> None:
        self._outbox.put(message)

    def end(self, reason: str | None = None) -> None:
        if reason and not self.ended.is_set():
            self.reason = reason
        self.ended.set()
        self._outbox.put(None)

    def _write(self, code: bytes) -> None:
        packer = Packer()
        try:
            self._send_all(code)
            while not self.ended.is_set():
                try:
                    message = self._outbox.get(timeout=self._ping)
                except queue.Empty:
                    message = protocol.Ping()
                if message is not None:
                    self._send_all(packer.pack(message))
        except LINK_ERRORS:
            pass  # the reader sees the end too, after the agent's last words

    def _send_all(self, data: bytes) -> None:
        while data and not self.ended.is_set():
            try:
                sent = self._channel.send(data)
            except TimeoutError:
                continue
            if not sent:
                raise EOFError
            data = data[sent:]

    def _read(self) -> None:
        unpacker = Unpacker(protocol.ToClient)
        try:
            while not self.ended.is_set():
                while self._channel.recv_stderr_ready():  # left unread, it would stall the output
                    self._channel.recv_stderr(_READ)
                try:
                    data = self._channel.recv(_READ)
                except TimeoutError:
                    continue
                if not data:
                    break
                messages = unpacker.feed(data)
                if messages or unpacker.is_amid_message:
                    self.heard_at, self._heard_at_steadily = time.time(), time.monotonic()
                for message in messages:
                    self._deliver(self, message)
        except WireError as error:
            self.end(f"a message from the pod is damaged: {error}")
        except LINK_ERRORS:
            pass
        finally:
            self.end()
