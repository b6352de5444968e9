"""Logs from public repositories, which are not part of this one."""

import json
import re

import pytest
from pytest import approx

from podmon.cli.report import as_json
from support.hosts import Bench

READ_IN_FULL = [
    "llmc/a100-124m-stdout.log",
    "llmc/jorahn-main.log",
    "nanochat/speedrun-d20.log",
    "nanochat/autoresearch-cr.log",
    "failure/nan-llmc-timelimit.log",
    "failure/nan-cs336.jsonl",
    "jsonl/cs336.jsonl",
    "jsonl/kuixing.jsonl",
]


@pytest.mark.parametrize("name", READ_IN_FULL)
def test_the_manifests_values(shared, name):
    manifest = json.loads((shared / "logs/manifest.json").read_text())
    expected = next(entry["expect"] for entry in manifest if entry["file"] == name)
    report = as_json(Bench(shared / "logs" / name).settle())
    assert {key: report[key] for key in expected} == expected
    assert report["bad_lines"] == 0


@pytest.mark.parametrize(
    ("name", "pattern", "total"),
    [
        (
            "llmc/a100-124m-stdout.log",
            rb"step +(\d+)/19560 \| loss (\S+) .* (\S+) ms .* (\d+) tok/s\n",
            19_560,
        ),
        (
            "nanochat/speedrun-d20.log",
            rb"step (\d+)/21400 .* loss: (\S+) .* dt: (\S+)ms \| tok/sec: (\S+) .*\n",
            21_400,
        ),
    ],
    ids=["llm.c", "nanochat"],
)
def test_figures_while_the_log_is_appended_to(shared, tmp_path, name, pattern, total):
    data = (shared / "logs" / name).read_bytes()
    lines = list(re.finditer(pattern, data))
    seconds = [float(line[3]) / 1000 for line in lines]
    assert len(lines) >= total - 1  # an error message cuts one of the last lines in two
    bench, written = Bench(tmp_path / "log", "", rate=2.0), 0
    for at in range(500, total - 500, 997):
        end = lines[at].end() + 20  # well into the next line
        report = as_json(bench.append(data[written:end]))
        written = end
        assert (report["state"], report["step"], report["total_steps"]) == (
            "running",
            int(lines[at][1]),
            total,
        )
        assert (report["loss"], report["tokens_per_second"]) == (
            float(lines[at][2]),
            int(lines[at][4].replace(b",", b"")),
        )
        assert report["eta_seconds"] == approx(sum(seconds[at + 1 :]), rel=0.02)
        assert report["cost_so_far"] == approx(sum(seconds[: at + 1]) / 1800)
        assert report["cost_total"] == approx(sum(seconds) / 1800, rel=0.02)
        assert [alert for alert in report["alerts"] if alert["severity"] != "info"] == []
