"""Messages from a pod are data: checked, bounded and never run."""

import ast
import base64
import builtins
import json
import math
import pickle
import random
import re
import subprocess
import sys
import zlib
from pathlib import Path

import pynvml
import pytest

from podmon.agent import gpus, messages, protocol
from podmon.agent.boot import compiled_in_pieces
from podmon.agent.window import MAX_UNDER_WAY, Window
from podmon.agent.wire import MAX_MESSAGE, Packer, Unpacker, WireError
from podmon.hosts.ssh.prune import pruned
from podmon.runs.hardware import GpuSample, MachineSample
from support.hosts import h100

SAID = [
    protocol.Hello(1.8e9),
    protocol.Readings(GpuSample((h100(), h100(1, processes=None))), MachineSample(3.5, 1, 2, None), 4),
    protocol.Reply(1, found=(messages.Found("/a b/\udcff\n.log", 2.0, "jsonl", 5, None, math.inf, True),)),
    protocol.Reply(2, kind="folder"),
    protocol.News(
        3,
        (
            messages.Opened(0.5),
            messages.Preview(b"", bytes(range(256))),
            messages.Chunk(b"\0@podmon:\n", True),
        ),
        messages.Bookmark(1, 2, 3, False),
    ),
]


def line(body, serial=0):
    return b"@podmon:" + base64.b64encode(zlib.compress(serial.to_bytes(4, "big") + body)) + b"\n"


def unpack(data):
    return Unpacker(protocol.ToClient).feed(data)


@pytest.mark.parametrize("seed", range(10))
def test_messages_survive_any_split_and_noise_between_them(seed):
    chance, packer, unpacker, heard = random.Random(seed), Packer(), Unpacker(protocol.ToClient), []
    noises = [b"", b"Welcome!\r\n", b"\x1b[0m@pod $ ", chance.randbytes(3000)]
    data = b"".join(chance.choice(noises) + packer.pack(each).replace(b"\n", b"\r\n") for each in SAID)
    while data:
        size = chance.choice([1, 2, 7, 500])
        heard, data = heard + unpacker.feed(data[:size]), data[size:]
    assert heard == SAID


@pytest.mark.parametrize("seed", range(200))
def test_damage_never_passes_for_a_message(seed):
    chance, packer = random.Random(seed), Packer()
    lines = [packer.pack(each) for each in SAID]
    at = chance.randrange(len(lines[1]) - 8)
    lines[1] = lines[1][:at] + chance.choice([b"Broadcast message\n", b"x", b""]) + lines[1][at + 1 :]
    try:
        assert unpack(b"".join(lines)) == SAID  # a character may be replaced by itself
    except WireError:
        return


@pytest.mark.parametrize(
    "body",
    [
        pickle.dumps(protocol.Hello(1.0)),
        b"[" * 200_000,
        b"null",
        b'{"@": "os.system", "command": "id"}',
        b'{"@": "Follow", "stream": 1, "path": "x", "preview": true}',
        b'{"@": ["Hello"]}',
        b'{"@": "Hello"}',
        b'{"@": "Hello", "clock": "now"}',
        b'{"@": "Hello", "clock": true}',
        b'{"@": "Hello", "clock": NaN}',
        b'{"@": "Hello", "clock": 1e300}',
        b'{"@": "Hello", "clock": ' + b"9" * 9000 + b"}",
        b'{"@": "Reply", "number": 1, "kind": "socket", "found": []}',
        b'{"@": "Crashed", "reason": "' + b"x" * 9000 + b'"}',
        json.dumps({"@": "News", "stream": 1, "messages": [{"@": "CaughtUp"}] * 1001}).encode(),
        b'{"@": "News", "stream": 1, "messages": [{"@": "PreviewChunk", "data": {"@": "bytes", "size": 9}}]}',
        b" " * (50 * MAX_MESSAGE),
    ],
    ids=lambda body: repr(body[:40]),
)
def test_what_is_not_a_message_is_refused(body):
    with pytest.raises(WireError):
        unpack(line(body))


def test_an_endless_line_is_refused_and_endless_noise_is_not_kept():
    unpacker = Unpacker(protocol.ToClient)
    for _ in range(3):
        assert unpacker.feed(b"x" * MAX_MESSAGE) == []
    with pytest.raises(WireError, match="over"):
        unpacker.feed(b"@podmon:" + b"A" * MAX_MESSAGE)


def test_text_from_the_pod_loses_its_escapes():
    [said] = unpack(
        Packer().pack(protocol.Readings(GpuSample((h100(name="\x1b]0;x\x07H\x1b[2J"),)), None, None))
    )
    assert said.gpus.gpus[0].name == "H"


def simulate(seconds_each, round_trip):
    """History through a link that takes this long for each message. Returns the last waits and the rate."""
    now, free_at, arrivals, waits = 0.0, 0.0, [], []
    window = Window(lambda: now)
    for _ in range(400):
        while window.takes_history:
            window.note_sent(is_history=True)
            waits.append(max(0.0, free_at - now))
            free_at = max(free_at, now) + seconds_each
            arrivals.append(free_at + round_trip)
        now = arrivals.pop(0)
        window.note_taken()
    return max(waits[20:]), 400 * seconds_each / now


@pytest.mark.parametrize("seconds_each", [0.015, 0.05, 0.4])
def test_history_fills_the_link_but_builds_no_long_queue(seconds_each):
    longest_wait, share_used = simulate(seconds_each, round_trip=0.1)
    assert longest_wait <= 1.01 * max(0.2, seconds_each)
    assert share_used > 0.75


def test_a_link_that_takes_nothing_chokes():
    now = 0.0
    by_count, by_age = Window(lambda: 0.0), Window(lambda: now)
    for _ in range(MAX_UNDER_WAY):
        assert not by_count.is_choked
        by_count.note_sent(is_history=False)
    by_age.note_sent(is_history=False)
    now = 3.0
    assert (by_count.is_choked, by_age.is_choked) == (True, True)


def test_a_module_is_never_cut_within_a_statement():
    filler = "x = 1\n" * 3000
    source = f'text = """\n{filler}"""\n{filler * 3}' + "@staticmethod\ndef f(): pass\n" * 2000
    scope, pieces = {}, list(compiled_in_pieces(source.encode(), "test"))
    for code in pieces:
        exec(code, scope)
    assert len(pieces) > 1
    assert (scope["text"], type(scope["f"])) == ("\n" + filler, staticmethod)


def test_the_pruned_pynvml_has_all_that_it_and_the_agent_use():
    called = re.findall(r"nvml\.(\w+)", Path(gpus.__file__).read_text(encoding="utf-8"))
    whole = Path(pynvml.__file__).read_bytes()
    source = pruned(whole, called)
    mentioned = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    wanted = (mentioned | set(called)) & set(dir(pynvml)) - set(dir(builtins))
    script = source + b"\nprint(*dir(), NVMLError(12).__class__.__name__)"
    *defined, error = (
        subprocess.check_output([sys.executable, "-I", "-S", "-"], input=script).decode().split()
    )
    assert wanted - set(defined) == set()
    assert "nvmlDeviceGetMemoryInfo" in wanted
    assert error == "NVMLError_LibraryNotFound"
    assert len(source) < len(whole) / 2
