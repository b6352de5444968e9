"""Each format's lines into records."""

import json
import math
import random

import pytest

from podmon.logs import jsonl
from podmon.logs.records import End, Event, Header, Metrics
from support import logs
from support.logs import NOW, read, row


def only(text):
    _, (record,) = read(text)
    return record


@pytest.fixture(params=["orjson", "json"])
def either_parser(request, monkeypatch):
    if request.param == "json":
        monkeypatch.setattr(jsonl, "_fast_loads", json.loads)


@pytest.mark.usefixtures("either_parser")
class TestJsonLines:
    def test_every_row_of_schema_1(self):
        reader, records = read(
            row(
                type="header", schema=1, time=NOW, job="x", total_steps=9, tokens_per_step=64, config={"a": 1}
            )
            + row(
                type="step", step=1, time=NOW + 2, elapsed=2, loss=3.5, tokens=64, mine={"deep": 7}, on=True
            )
            + row(type="eval", step=1, time=NOW + 3, val_loss=3.25)
            + row(type="checkpoint", step=1, time=NOW + 4, path="a.pt", bytes=11_800_000_000)
            + row(type="event", step=1, time=NOW + 5, kind="sample", message="two\nlines \x1b[2J")
            + row(type="end", step=1, time=NOW + 6, status="failed", message="CUDA out of memory")
        )
        assert records == [
            Header(9, 64, NOW),
            Metrics(1, {"elapsed": 2, "loss": 3.5, "tokens": 64, "mine/deep": 7}, time=NOW + 2, elapsed=2),
            Metrics(1, {"val_loss": 3.25}, training=False, time=NOW + 3),
            Event("checkpoint", "a.pt, 11.8 GB", 1, NOW + 4),
            Event("sample", "two lines ", 1, NOW + 5),
            End("failed", "CUDA out of memory", "oom", NOW + 6),
        ]
        assert (reader.format.name, reader.bad_lines) == ("jsonl", 0)

    @pytest.mark.parametrize("spelling", ["NaN", "nan", '"NaN"', '"nan"'])
    def test_nan(self, spelling):
        assert math.isnan(only(f'{{"step": 1, "loss": {spelling}}}\n').values["loss"])

    @pytest.mark.parametrize(
        "line",
        [
            '{"step": 2, "loss": 1.',
            '{"step": 2, "lo{"step": 2, "loss": 1}',
            "[1, 2]",
            "some text",
            '{"type": "step", "loss": 1}',
            '{"step": -1, "loss": 1}',
            '{"step": 1.5, "loss": 1}',
            '{"step": NaN, "loss": 1}',
            '{"step": 1e99, "loss": 1}',
            '{"step": 2, "loss": "high"}',
            '{"type": "end", "status": ["?"]}',
            '{"a":' * 100_000,
            '{"step": ' + "9" * 10_000 + "}",
        ],
        ids=range(13),
    )
    def test_a_bad_line_is_counted_and_skipped(self, line):
        reader, records = read(logs.steps([1]) + line + "\n\n" + logs.steps([3]))
        assert ([record.step for record in records], reader.bad_lines) == ([1, 3], 1)

    def test_numbers_in_quotes(self):
        record = only(row(step="5", loss="1.59e+00", elapsed="12", name="run 1"))
        assert record == Metrics(5, {"loss": 1.59, "elapsed": 12}, elapsed=12)

    def test_a_loss_on_an_eval_row_is_the_validation_loss(self):
        assert only(row(type="eval", step=5, loss=2.0)).values == {"val_loss": 2.0}

    def test_a_closing_mean_is_not_the_loss(self):
        _, records = read(row(step=1, loss=2.0) + row(step=1, train_loss=9.0))
        assert records[1] == Metrics(1, {"train_loss": 9.0}, training=False)

    def test_global_step_beats_a_step_that_restarts_each_epoch(self):
        assert only(row(global_step=1031, step=31, loss=2.0)).step == 1031

    def test_a_time_that_is_a_duration_is_no_timestamp(self):
        assert only(row(step=1, loss=2.0, time=0.5)) == Metrics(1, {"loss": 2.0, "time": 0.5})

    def test_a_time_in_milliseconds(self):
        assert only(row(step=1, loss=2.0, time=NOW * 1000)).time == NOW

    def test_a_newer_schema_is_read_with_a_warning(self):
        _, records = read(logs.header(schema=2))
        assert records[0].total_steps == 100
        assert "schema 2" in records[1].message

    def test_names_are_plain_text(self):
        assert list(only(row(step=1, **{"a\x1b[2Jb": 1.0, "x" * 500: 2.0})).values) == ["ab", "x" * 80]


def test_llmc_step_with_unknown_z_scores_and_mfu():
    values = {"loss": 3.5, "grad_norm": 1.25, "lr": 6.6e-5, "step_ms": 8436.04, "tokens_per_second": 62134}
    assert only(logs.llmc(77)) == Metrics(77, values, total_steps=19560, step_seconds=pytest.approx(8.43604))


def test_llmc_step_with_everything():
    values = only(logs.llmc(200, z="-1.20z", mfu="31.5")).values
    assert (values["loss_z"], values["grad_norm_z"], values["mfu"]) == (-1.2, -1.2, 31.5)


def test_llmc_python_version():
    record = only(
        "step    3/10 | train loss 4.100000 | norm 2.0000 | lr 1.00e-04 | (250.00 ms | 1024 tok/s)\n"
    )
    assert (record.values["loss"], record.step_seconds, record.values["tokens_per_second"]) == (
        4.1,
        0.25,
        1024,
    )


def test_llmc_evaluations_take_their_step_from_their_neighbours():
    text = logs.llmc_banner() + "val loss 3.6\n" + logs.llmc(5001) + "val loss 3.5\n"
    _, records = read(text + "evaluating HellaSwag: 0/1256\rHellaSwag: 3000/10042 = 0.298745\n")
    assert [
        (each.step, each.values) for each in records if isinstance(each, Metrics) and not each.training
    ] == [
        (5000, {"val_loss": 3.6}),
        (5001, {"val_loss": 3.5}),
        (5001, {"hellaswag": 0.298745}),
    ]


def test_llmc_line_cut_by_another_message():
    assert math.isnan(only("step  902/19560 | loss     nan (+nanz)|error: out of time\n").values["loss"])
    reader, records = read(logs.llmc(1) + "step    2/19560 | loss 3.4error: out of time\n")
    assert (len(records), reader.bad_lines) == (1, 1)


@pytest.mark.parametrize("last", ["val loss 3.200000", "val loss 3.2  \n", "val\xa0loss 3.2\n"])
def test_llmc_validation_as_editors_leave_it(last):
    assert read(logs.llmc(1) + last)[1][-1].values == {"val_loss": 3.2}


def test_llmc_main_log():
    reader, records = read(
        "s:0 tel:10.9000\ns:0 trl:10.8000 lr:0.000001 norm:14.50\ns:1 eval:0.2500\ns:2 trl:\n"
    )
    assert records == [
        Metrics(0, {"val_loss": 10.9}, training=False),
        Metrics(0, {"loss": 10.8, "lr": 1e-6, "grad_norm": 14.5}),
        Metrics(1, {"hellaswag": 0.25}, training=False),
    ]
    assert (reader.format.name, reader.bad_lines) == ("llmc-main", 1)


def test_nanochat_pretraining():
    record = only(logs.nanochat(12, minutes=1.5))
    assert record.values == {"loss": 3.5, "lrm": 1, "tokens_per_second": 524288, "mfu": 48.5, "step_ms": 1000}
    assert (record.step, record.total_steps, record.step_seconds, record.elapsed) == (12, 1000, 1, 90)


def test_nanochat_with_later_fields():
    record = only(
        "step 00020/00100 (20.00%) | loss: 4.000000 | grad_norm: 0.50000 | lrm: 1.00 | dt: 500.00ms | "
        "tok/sec: 1,048,576 | bf16_mfu: 41.00 | epoch: 1 | total time: 0.08m | eta: 0.7m\n"
    )
    assert record.values == {
        **{"loss": 4, "grad_norm": 0.5, "lrm": 1, "tokens_per_second": 1048576},
        **{"mfu": 41, "epoch": 1, "step_ms": 500},
    }


def test_nanochat_fine_tuning_and_evaluations():
    _, records = read(
        "Step 00000 | Validation bpb: 1.2000\n"
        "Step 00000/00010 | Training loss: 0.750000| lrm: 1.000000| num_tokens: 8,000\n"
        "Step 00001/00010 | Training loss: 0.700000| lrm: 0.900000| num_tokens: 9,000\n"
        "Step 00002 | Validation loss: 1.010000\n"
        "Step 00002 | mmlu_acc: 0.340000, arc_easy_acc: 0.400000\n"
    )
    assert [each.values for each in records] == [
        {"val_bpb": 1.2},
        {"loss": 0.75, "lrm": 1, "num_tokens": 8000, "tokens": 8000},
        {"loss": 0.7, "lrm": 0.9, "num_tokens": 9000, "tokens": 17000},
        {"val_loss": 1.01},
        {"mmlu_acc": 0.34, "arc_easy_acc": 0.4},
    ]


@pytest.mark.parametrize(
    ("clock", "seconds", "tick"),
    [("34s", 34, 1), ("5m12s", 312, 1), ("3h55m", 14100, 60), ("1d 2h", 93600, 3600)],
)
def test_distillation_output(clock, seconds, tick):
    values = {"loss": 45.12, "ce": 7.123, "ld": 4, "ad": 1.2, "lr": 3e-5}
    assert only(logs.distill(12, clock)) == Metrics(
        12, values, total_steps=5000, elapsed=seconds, elapsed_tick=tick
    )


@pytest.mark.parametrize(
    "line", [logs.steps([7]), logs.llmc(7), logs.nanochat(7), "s:7 trl:2.3450 lr:0.1 norm:0.30\n"]
)
def test_a_last_line_counts_once_it_is_whole_and_not_before(line):
    expected = only(line)
    for cut in range(len(line) - 1):
        assert read(line[:cut])[1] == []
    reader, records = read(line.rstrip())
    assert (records, reader.peek(), reader.feed(b"\n")) == ([expected], [], [])


def test_json_among_the_text_does_not_decide_the_format():
    reader, records = read(
        row(step=0, lr=1e-3) + "hello\n" + logs.llmc(1) + row(step=900, loss=9.0) + logs.llmc(2)
    )
    assert (reader.format.name, reader.bad_lines) == ("llmc", 0)
    assert [each.step for each in records if "loss" in each.values] == [1, 2]


@pytest.mark.parametrize("seed", range(10))
def test_damaged_logs_never_raise(seed):
    chance = random.Random(seed)
    samples = [
        logs.training_log(30),
        logs.llmc_banner() + logs.llmc(1) * 9,
        logs.nanochat(3) * 9,
        logs.distill(1, "4s") * 9,
    ]
    pieces = [
        b"nan",
        b"-inf",
        b"1e999",
        b"-",
        b"0",
        b"9" * 400,
        b"|",
        b"\r",
        b"\n",
        b"\x1b[",
        b'"',
        b"{",
        b"\xff",
        b",",
    ]
    for sample in [*samples, "s:1 trl:2.5 lr:0.1 norm:0.30\ns:2 tel:2.5000\n" * 5]:
        for _ in range(20):
            data = bytearray(sample.encode())
            for _ in range(chance.randint(1, 30)):
                at = chance.randrange(len(data))
                data[at : at + chance.randint(0, 6)] = chance.choice(pieces)
            summary = logs.summary_of(bytes(data), rate=1.0)
            assert summary.elapsed is None or 0 <= summary.elapsed < math.inf
