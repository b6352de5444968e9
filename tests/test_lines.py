"""Bytes into lines, text made safe, and the transcript."""

import random

import pytest

from podmon.logs import transcript
from podmon.logs.lines import MAX_LINE
from podmon.logs.reader import LogReader
from podmon.logs.text import looks_binary, plain
from support import logs

MIXED = (
    "\ufeff"
    + logs.llmc_banner()
    + "naïve ✓ 日本語\r\n"
    + logs.llmc(1).replace("\n", "\r\n")
    + "10%\r20%\r30%\r\n"
    "\x1b[32mgreen\x1b[0m\n\n" + logs.llmc(2).replace("\n", "\r") + "val loss 2.345\r\n" + logs.llmc(3)
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("seed", range(20))
def test_any_split_of_the_bytes_gives_the_same_records_and_text(seed, encoding):
    whole, expected = logs.read(MIXED)
    data, chance = MIXED.encode(encoding), random.Random(seed)
    reader, records = LogReader(), []
    while data:
        size = chance.randint(1, 1 + seed)
        records += reader.feed(data[:size]) + reader.peek()
        data = data[size:]
    assert records == expected
    assert list(reader.lines()) == list(whole.lines())
    assert reader.bad_lines == 0


def test_a_write_may_end_inside_a_character_or_a_number():
    reader = LogReader()
    data = 'café\n{"step": 1, "loss": 2.345}\n'.encode()
    in_number = data.index(b"2.3") + 3
    assert reader.feed(data[:4]) + reader.feed(data[4:in_number]) + reader.peek() == []
    assert [record.values["loss"] for record in reader.feed(data[in_number:])] == [2.345]
    assert reader.lines()[0] == "café"


def test_progress_bars_are_drawn_over_but_steps_are_kept():
    reader, _ = logs.read("1%\r2%\r\nloading\r" + logs.llmc(1).replace("\n", "\r") + "3%\r4%\r")
    assert list(reader.lines()) == ["2%", logs.llmc(1).rstrip(), "4%"]


def test_an_overlong_line_is_counted_and_reading_goes_on():
    reader, records = LogReader(), []
    for data in (logs.steps([1]).encode(), *[b"x" * 100_000] * 30, b"\n" + logs.steps([2]).encode()):
        records += reader.feed(data)
    assert [record.step for record in records] == [1, 2]
    assert reader.bad_lines == 1
    assert f"over {MAX_LINE:,} characters" in reader.lines()[1]


def test_the_transcript_keeps_the_newest_lines_and_old_views_stay(monkeypatch):
    monkeypatch.setattr(transcript, "MAX_LINES", 500)
    reader = LogReader()
    reader.feed(b"first\n")
    early = reader.lines()
    reader.feed("".join(f"{number}\n" for number in range(1, 1100)).encode())
    lines = reader.lines()
    assert (lines.dropped, len(lines), lines[0], lines[len(lines) - 1]) == (500, 600, "500", "1099")
    assert list(early) == ["first"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("\x1b]0;title\x07a\x1b]8;;http://x\x1b\\b", "ab"),
        ("\x1b]52;c;c2VjcmV0", ""),
        ("a\x1b[3", "a"),
        ("a\x9b2Jb\x07\x08\u202ec", "a2Jbc"),
        ("[/red] [bold]x", "[/red] [bold]x"),
        ("two\nlines\udcff", "two lines"),
    ],
)
def test_plain(text, shown):
    assert plain(text) == shown


@pytest.mark.parametrize(
    ("start", "is_binary"),
    [
        (random.Random(0).randbytes(4096), True),
        (b"PK\x03\x04\x00\x00\x08\x08" + b"archive/data.pkl" * 100, True),
        (b"\x90\x05\x00\x00\x00\x00\x00\x00" + b'{"weight": {"dtype": "F32"}}' * 100, True),
        (b"\x00" * 1000 + b"step 5\n", False),
        (b"some text before a crash\n" + b"\x00" * 1000 + b"step 5\n", False),
        ("größe \x1b[1m\x08\x07\r\n".encode("latin-1") * 50, False),
        ("text\n".encode("utf-16"), False),
        (b"", False),
    ],
    ids=range(8),
)
def test_looks_binary(start, is_binary):
    assert looks_binary(start) is is_binary
