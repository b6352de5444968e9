"""Finding runs below a folder."""

import os
from pathlib import Path

from podmon.agent.find import MAX_DEPTH, find_runs
from support import logs


def put(folder, name, text, age=0):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    os.utime(path, (0, path.stat().st_mtime - age))


def names(folder):
    return [str(Path(each.path).relative_to(folder)) for each in find_runs(folder)]


def test_runs_are_told_by_content_and_come_newest_first(tmp_path):
    put(tmp_path, "old/training_log.jsonl", logs.header(9000) + logs.steps(range(1, 5001)), age=100)
    put(tmp_path, "nohup.out", logs.llmc(77))
    put(tmp_path, "data.jsonl", logs.row(text="hello"))
    put(tmp_path, "pip.log", "Collecting torch\n")
    put(tmp_path, "weights.log", b"\x01\x00\x02\x00" * 100)
    for hidden in (".venv/a.log", "node_modules/a.log", "deep/" * (MAX_DEPTH + 1) + "a.log"):
        put(tmp_path, hidden, logs.llmc(1))
    os.mkfifo(tmp_path / "pipe.log")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert names(tmp_path) == ["nohup.out", "old/training_log.jsonl"]
    assert [(each.step, each.total_steps, each.loss) for each in find_runs(tmp_path)] == [
        (77, 19560, 3.5),
        (5000, 9000, 0.2),
    ]


def test_files_named_like_logs_are_offered_when_none_has_metrics(tmp_path):
    put(tmp_path, "train.log", "downloading\n")
    put(tmp_path, "requirements.txt", "torch\n")
    assert names(tmp_path) == ["train.log"]
