"""A loopback TCP relay that stands for a bad link: slow, far away, cut or frozen."""

import math
import queue
import socket
import threading
import time
from contextlib import suppress

_PIECE = 16 * 1024


class Relay:
    """Use with `with`. Connecting costs a round trip, as it does over a real link."""

    def __init__(self, port: int, round_trip: float = 0.0, bytes_per_second: float = math.inf) -> None:
        self.downloaded = 0
        self.is_refusing = False
        self._target, self._delay, self._speed = port, round_trip / 2, bytes_per_second
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._sockets: list[socket.socket] = []
        self._frozen: set[socket.socket] = set()

    def __enter__(self) -> "Relay":
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        _close(self._listener)
        self.cut()

    def cut(self) -> None:
        """Both ends are told, and what was under way is lost."""
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            _close(each)

    def freeze(self) -> None:
        """Neither end is told, and nothing more passes. New connections work."""
        self._frozen.update(self._sockets)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=self._listener.accept()[:1], daemon=True).start()

    def _join(self, client: socket.socket) -> None:
        time.sleep(3 * self._delay)  # the server hears of it after a round trip and a half
        try:
            if self.is_refusing:
                raise ConnectionRefusedError
            server = socket.create_connection(("127.0.0.1", self._target))
        except OSError:
            _close(client)
            return
        self._sockets += [client, server]
        for source, sink in ((client, server), (server, client)):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
            threading.Thread(target=self._take, args=(source, under_way), daemon=True).start()
            threading.Thread(target=self._give, args=(sink, under_way, sink is client), daemon=True).start()

    def _take(self, source: socket.socket, under_way: "queue.SimpleQueue[tuple[float, bytes]]") -> None:
        """Its queue has no limit, like a modem's at its worst."""
        free_at = 0.0
        with suppress(OSError):
            while data := source.recv(_PIECE):
                free_at = max(free_at, time.monotonic()) + len(data) / self._speed
                under_way.put((free_at + self._delay, data))
        under_way.put((0.0, b""))

    def _give(
        self, sink: socket.socket, under_way: "queue.SimpleQueue[tuple[float, bytes]]", is_down: bool
    ) -> None:
        with suppress(OSError):
            while True:
                due, data = under_way.get()
                time.sleep(max(0.0, due - time.monotonic()))
                if sink in self._frozen:
                    return
                if not data:
                    sink.shutdown(socket.SHUT_WR)
                    return
                sink.sendall(data)
                self.downloaded += len(data) * is_down


def _close(each: socket.socket) -> None:
    with suppress(OSError):
        each.shutdown(socket.SHUT_RDWR)
    each.close()
