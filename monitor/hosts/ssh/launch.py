"""Get a Python started on the pod that waits for the agent's code: as a command, or through a terminal.

Markers are printed in two halves, so that the echo of the line that prints one is not taken for it.
"""

import enum
import re
import time

import paramiko

from ...logs.text import plain

_PYTHONS = (
    "python3 python python3.14 python3.13 python3.12 python3.11 python3.10 /opt/conda/bin/python3 "
    '/venv/main/bin/python3 "$HOME/miniconda3/bin/python3" "$HOME/miniforge3/bin/python3"'
)
_LOADER = (
    "import sys,zlib,binascii;print(*sys.argv[1:],sep=chr(45),flush=True);"
    "exec(zlib.decompress(binascii.a2b_base64(sys.stdin.buffer.readline())))"
)
# -I keeps a json.py in the working folder out, -B writes no bytecode, and -S skips the site's start-up hooks.
# There is no single quote, backslash or ! in this, so it can be quoted alike for bash, zsh, fish and csh.
_SCRIPT = (
    f'for p in {_PYTHONS}; do command -v "$p" >/dev/null || continue; '
    '"$p" -ESBc "import sys;sys.exit(sys.version_info<(3,10))" </dev/null && '
    f'exec "$p" -IBSc "{_LOADER}" podmon agent; "$p" -V 2>&1; done; echo podmon-"nopython"'
)
_RAW = 'exec sh -c \'stty raw -echo; echo podmon-"raw"; read -r s; eval "$s"\''
_READY, _NO_PYTHON, _IS_RAW = b"podmon-agent", b"podmon-nopython", b"podmon-raw"

_FULL_SCREEN = re.compile(rb"\x1b\[(\?1049h|\?47h|\d+;\d+r)")  # another screen, or a scrolling region
_TMUX_PROMPT = re.compile(rb"\x1b\[43m(?:\x1b\[[0-9;?]*[A-Za-z]|[\r\n])*:")  # a colon on its yellow bar
_PROMPT_END = re.compile(r"[$#%>❯λ»] ?$|^➜ ")
_QUESTION = re.compile(r"(\?|\b[yn]\w*/[yn]\w*[])]|password\b.*:)[ :]*$", re.IGNORECASE)
_SETTLED = 0.15  # seconds of quiet after what looks like a prompt
_SURELY_SETTLED = 4.0  # after other text on an unfinished line, which may be an unusual prompt
_KEPT = 16 * 1024  # bytes of output
_PTY_SIZE = (200, 50)


class Route(enum.Enum):
    COMMAND = enum.auto()
    PLAIN_TERMINAL = enum.auto()  # one so poor that tmux and screen refuse to start in it
    FULL_TERMINAL = enum.auto()  # for a login that ends when tmux does not start


class LaunchError(Exception):
    """The route leads nowhere. The message is the last thing that the pod said."""


class NoPythonError(Exception):
    def __init__(self, versions: list[str]) -> None:
        self.newest = max(versions, key=lambda each: [int(part) for part in each.split(".")], default=None)


class AskedAtLoginError(Exception):
    """A start-up file waits for an answer, which is not ours to give."""


class StuckInTmuxError(Exception):
    pass


def launch(transport: paramiko.Transport, route: Route, timeout: float) -> paramiko.Channel:
    """A channel on which Python waits for one line of code."""
    channel = transport.open_session(timeout=timeout)
    channel.set_combine_stderr(True)
    output = _Output(channel, timeout)
    try:
        if route is Route.COMMAND:
            channel.exec_command(f"exec sh -c '{_SCRIPT}'")
        else:
            channel.get_pty("dumb" if route is Route.PLAIN_TERMINAL else "xterm", *_PTY_SIZE)
            channel.invoke_shell()
            _take_over_terminal(channel, output, expects_tmux=route is Route.FULL_TERMINAL)
            output.wait_for(_IS_RAW)
            channel.sendall(_SCRIPT.encode() + b"\n")
        if output.wait_for(_READY, _NO_PYTHON) == _NO_PYTHON:
            raise NoPythonError(re.findall(r"^Python (\d+\.\d+)", output.text, re.MULTILINE))
    except Exception as error:
        channel.close()
        if isinstance(error, paramiko.SSHException) and transport.is_active():
            raise LaunchError("") from None  # the server refused the request
        raise
    channel.set_combine_stderr(False)
    return channel


def _take_over_terminal(channel: paramiko.Channel, output: "_Output", *, expects_tmux: bool) -> None:
    """Nothing is typed before it is clear who would get it: a login may land in the user's own tmux pane."""
    output.wait_until_settled(takes_any_prompt=not expects_tmux)
    if not output.is_full_screen:
        channel.sendall(f" unset HISTFILE; {_RAW}\r".encode())
        return
    output.forget()
    channel.sendall(b"\x02:")  # tmux's own command line
    if not output.shows(_TMUX_PROMPT, _SURELY_SETTLED):
        channel.sendall(b"\x7f")  # takes back the colon
        output.shows(_TMUX_PROMPT, 1.0)  # time for that to arrive
        raise StuckInTmuxError
    quoted = re.sub(r'["$]', r"\\\g<0>", _RAW)
    channel.sendall(f'detach-client -E "{quoted}"\r'.encode())  # puts our command in this client's place


class _Output:
    def __init__(self, channel: paramiko.Channel, timeout: float) -> None:
        self.is_full_screen = False
        self._channel, self._deadline = channel, time.monotonic() + timeout
        self._seen = b""

    @property
    def text(self) -> str:
        return self._seen.decode(errors="replace")

    def forget(self) -> None:
        self._seen = b""

    def wait_for(self, *markers: bytes) -> bytes:
        while not (found := [each for each in markers if each in self._seen]):
            self._read(self._deadline - time.monotonic())
        return found[0]

    def shows(self, pattern: re.Pattern[bytes], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not pattern.search(self._seen):
            if time.monotonic() > deadline:
                return False
            self._read(deadline - time.monotonic())
        return True

    def wait_until_settled(self, *, takes_any_prompt: bool) -> None:
        """Silence alone is no prompt: a slow login may be about to enter tmux."""
        while not self.is_full_screen:
            last = plain(self.text.rpartition("\n")[2])
            is_prompt = bool(_PROMPT_END.search(last))
            is_quiet = not self._read(_SETTLED if is_prompt else _SURELY_SETTLED)
            if is_quiet and _QUESTION.search(last[-200:]):
                raise AskedAtLoginError(last.strip()[-120:])
            if is_quiet and (is_prompt or (takes_any_prompt and last.strip())):
                return
        deadline = time.monotonic() + 1  # a busy pane never falls quiet
        while self._read(_SETTLED) and time.monotonic() < deadline:
            continue

    def _read(self, seconds: float) -> bool:
        """False if nothing came. Raises LaunchError at the end of the output or of our patience."""
        left = self._deadline - time.monotonic()
        self._channel.settimeout(max(0.001, min(seconds, left)))
        try:
            data = self._channel.recv(_KEPT) if left > 0 else b""
        except TimeoutError:
            return False
        if not data:
            lines = [line for line in map(plain, self.text.splitlines()) if line.strip()]
            raise LaunchError(lines[-1].strip()[:120] if lines else "")
        self.is_full_screen |= bool(_FULL_SCREEN.search(self._seen[-8:] + data))
        self._seen = self._seen[-_KEPT:] + data
        return True
