"""Run a command in a real terminal: a private tmux server. The benchmarks and the tests share this."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

PODMON = shlex.join([sys.executable, "-m", "podmon"])


class Terminal:
    """Use with `with`. The pane stays open when the command ends, and then shows `exit status N`."""

    def __init__(self, command: str, size: tuple[int, int] = (80, 24), folder: Path | None = None) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="tmux")
        self._tmux = ["tmux", "-u", "-f", os.devnull, "-S", str(Path(self._home.name, "socket"))]
        script = f'{command}; echo "exit status $?"; exec cat'
        place = ["-x", str(size[0]), "-y", str(size[1]), "-c", str(folder or Path.cwd())]
        self.run(
            "start-server",
            ";",
            "set",
            "-g",
            "status",
            "off",
            ";",
            "new-session",
            "-d",
            *place,
            "bash",
            "-c",
            script,
        )

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *exception: object) -> None:
        self.run("kill-server")
        self._home.cleanup()

    def run(self, *arguments: str) -> str:
        environment = {name: value for name, value in os.environ.items() if name != "TMUX"}
        done = subprocess.run([*self._tmux, *arguments], capture_output=True, check=True, env=environment)
        return done.stdout.decode()

    def screen(self, *, with_styles: bool = False) -> str:
        return self.run("capture-pane", "-p", *(["-e"] if with_styles else []))

    def press(self, *keys: str) -> None:
        self.run("send-keys", "--", *keys)

    def ask(self, variable: str) -> str:
        """One of tmux's variables, such as `alternate_on`."""
        return self.run("display", "-p", f"#{{{variable}}}").strip()

    def program_pid(self) -> int:
        """The last process that the command started. Linux only."""
        shell = self.ask("pane_pid")
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text().split()[-1])

    def wait_until(self, is_ready: Callable[[str], object], timeout: float = 60, pause: float = 0.01) -> str:
        deadline = time.monotonic() + timeout
        while not is_ready(screen := self.screen()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"the screen stayed:\n{screen}")
            time.sleep(pause)
        return screen

    def wait_for(self, *texts: str) -> str:
        return self.wait_until(lambda screen: all(text in screen for text in texts))
