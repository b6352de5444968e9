"""The agent as a process on the pod. It only reads, and it ends with its connection."""

import os
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from ..runs.hardware import MachineSample
from . import heap, protocol
from .follow import kind_of
from .gpus import HUNG, GpuReader
from .machine import MachineReader
from .paths import expand
from .sampler import Sampler
from .stream import Stream
from .wire import Packer, Unpacker

if TYPE_CHECKING:
    from .searches import Searches

_EAGER_BEAT = 0.1  # until every reading has been sent once
_LAST_WORDS = 1.0  # seconds


def serve(beat: float, untold: float) -> None:
    """Sends readings every `beat` seconds. Exits when its input ends, or is silent for `untold` seconds."""
    heap.keep_small()
    agent = _Agent()
    threading.excepthook = lambda crash: agent.crash(crash.exc_value)
    agent.run(beat, untold)
    os._exit(0)  # other threads may be stuck in the driver, on a disk, or writing to a dead link


class _Agent:
    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(1), "wb")
        for descriptor in (1, 2):  # what a library prints must not end up inside a message
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        self._packer, self._sending = Packer(), threading.Lock()
        self._told_at = time.monotonic()
        self._ended = threading.Event()
        self._stream: Stream | None = None
        self._searches: Searches | None = None
        self._send(protocol.Hello(time.time()))
        self._gpus = Sampler(GpuReader().sample, hung=HUNG)
        self._machine: tuple[int | None, Sampler[MachineSample]] = (None, _machine_at(Path()))

    def run(self, beat: float, untold: float) -> None:
        """This thread only waits, so that nothing can keep the process from ending."""
        threading.Thread(target=self._listen, name="listen", daemon=True).start()
        threading.Thread(target=self._beat, args=(beat,), name="beat", daemon=True).start()
        while (left := self._told_at + untold - time.monotonic()) > 0 and not self._ended.wait(left):
            continue

    def crash(self, error: BaseException | None) -> None:
        threading.Timer(_LAST_WORDS, self._ended.set).start()
        self._send(protocol.Crashed(f"{type(error).__name__}: {error}"[:300]))

    def _listen(self) -> None:
        unpacker = Unpacker(protocol.ToAgent)
        try:
            while data := sys.stdin.buffer.readline():
                self._told_at = time.monotonic()
                for order in unpacker.feed(data):
                    self._obey(order)
        except OSError:  # a terminal that has hung up
            pass
        self._ended.set()

    def _obey(self, order: protocol.ToAgent) -> None:
        stream = self._stream
        match order:
            case protocol.Request():
                threading.Thread(target=self._reply, args=(order,), name="request", daemon=True).start()
            case protocol.Follow():
                if stream is not None:
                    stream.close()
                self._stream = Stream(order, expand(order.path), self._send)
                self._machine[1].close()
                self._machine = (order.stream, _machine_at(expand(order.path)))
            case protocol.Unfollow(number) if stream is not None and stream.number == number:
                stream.close()
            case protocol.Taken(number) if stream is not None and stream.number == number:
                stream.note_taken()

    def _reply(self, request: protocol.Request) -> None:
        number, body = request.number, request.body
        try:
            if isinstance(body, protocol.KindOf):
                reply = protocol.Reply(number, kind=kind_of(expand(body.path)))
            elif isinstance(body, protocol.Find):
                reply = protocol.Reply(number, found=tuple(self._searcher().below(expand(body.path))))
            else:
                reply = protocol.Reply(number, found=tuple(self._searcher().anywhere(body.is_thorough)))
        except OSError as error:
            reply = protocol.Reply(number, error=error.strerror or str(error))
        self._send(reply)
        heap.trim()

    def _searcher(self) -> "Searches":
        from .searches import Searches  # brings in every log format, which following a named log does without

        self._searches = self._searches or Searches()
        return self._searches

    def _beat(self, beat: float) -> None:
        while True:
            stream, machine = self._machine
            readings = protocol.Readings(self._gpus.latest(), machine.latest(), stream)
            self._send(readings)
            time.sleep(beat if readings.gpus and readings.machine else min(beat, _EAGER_BEAT))

    def _send(self, message: protocol.ToClient) -> None:
        with self._sending:
            try:
                self._output.write(self._packer.pack(message))
                self._output.flush()
            except OSError:
                self._ended.set()


def _machine_at(path: Path) -> Sampler[MachineSample]:
    return Sampler(MachineReader(path).sample, hung=MachineSample())
